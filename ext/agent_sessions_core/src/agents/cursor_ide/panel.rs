//! The chat panel of 2024, whose tabs are one value in each workspace's database.

use std::path::Path;

use super::workspaces;
use crate::agents::shared::document;
use crate::agents::shared::draft::Draft;
use crate::json::Json;
use crate::model::{Fidelity, Format, Known, Message, Part, Role, Session, Zone};
use crate::read::{self, Pass};
use crate::source::{sqlite, walk};

pub const KEY: &str = "workbench.panel.aichat.view.aichat.chatdata";

pub fn holds(session: &Session) -> bool {
    walk::name(session.folder(2)) == workspaces::FOLDER.as_bytes()
}

fn text(bubble: Json) -> Option<String> {
    bubble.pick(["text", "rawText"]).into_iter().find_map(Json::filled)
}

/// The tabs that have anything in them. Every workspace has an empty one.
pub fn sessions(panel: Json, database: &Path, project: Option<&str>) -> Vec<Session> {
    let session = |tab: Json| {
        tab.get("bubbles").items().find_map(text)?;
        Some(Session {
            updated_at: tab.get("lastSendTime").millis(Zone::Local).or_else(|| Some(sqlite::modified(database))),
            fidelity: Fidelity::Messages,
            project: Known::Is(project.map(String::from)),
            title: Known::Is(tab.get("chatTitle").filled()),
            parent_id: Known::Is(None),
            ..Session::new(tab.get("tabId").string()?, database, Format::Sqlite)
        })
    };
    panel.get("tabs").items().filter_map(session).collect()
}

pub fn read(session: &Session) -> Box<dyn Pass> {
    let (database, id) = (session.path.clone(), session.id_text().into_owned());
    read::once(move |cx, out| {
        let panel = out.rows(cx.query(&database, |db| workspaces::item(db, KEY)))?.unwrap_or_default();
        let tab = panel.root().get("tabs").items().find(|tab| tab.get("tabId").is(&id)).unwrap_or_default();
        document::each_message(tab.get("bubbles"), out, |_, bubble, out| {
            let (mut draft, kind) = (Draft::new(&out.want), bubble.get("type"));
            let role = draft.role(
                [("user", Role::User), ("ai", Role::Assistant)]
                    .into_iter()
                    .find(|(name, _)| kind.is(name))
                    .map(|(_, role)| role),
                kind,
            );
            let Some(text) = text(bubble) else { return };
            draft.push(Part::text(text));
            let message = Message { model: bubble.get("modelType").shared(), ..draft.finish(role, None, bubble) };
            out.message(message);
        });
        Ok(())
    })
}
