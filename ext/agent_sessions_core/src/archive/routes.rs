//! From where a store is to where it would be in a home with no variable set.

use std::path::{Component, Path, PathBuf};

/// Pairs of a folder or a file in the source, and its path within the archive.
#[derive(Debug)]
pub struct Routes(pub Vec<(PathBuf, PathBuf)>);

impl Routes {
    /// The most specific route decides, and of two that are equal the first. No place leads out of the archive.
    pub fn place_of(&self, path: &Path) -> Option<PathBuf> {
        let along = self.0.iter().filter_map(|(from, to)| Some((path.strip_prefix(from).ok()?, to)));
        let (rest, to) = along.min_by_key(|(rest, _)| rest.components().count())?;
        let place = PathBuf::from_iter(to.components().chain(rest.components()));
        let is_plain = place.components().all(|part| matches!(part, Component::Normal(_)));
        is_plain.then_some(place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_route_wins_and_none_leads_out() {
        let routes = [("/home/a", ""), ("/home/a/work", ".claude"), ("/data/x.db", "store/usual.db")];
        let routes = Routes(routes.map(|(from, to)| (from.into(), to.into())).into());
        let paths = ["/home/a/.codex/s", "/home/a/work/p/s", "/data/x.db", "/data/y", "/home/a/work/../../b"];
        let places = [Some(".codex/s"), Some(".claude/p/s"), Some("store/usual.db"), None, None];
        assert_eq!(paths.map(|path| routes.place_of(Path::new(path))), places.map(|place| place.map(PathBuf::from)));
    }
}
