//! What is in a content block, in any of the ways that agents store it.

use crate::json::Json;
use crate::model::Image;

/// How the base64 of each format begins, for a picture whose type is not recorded.
const SIGNATURES: [(&str, &str); 4] =
    [("iVBOR", "image/png"), ("/9j/", "image/jpeg"), ("R0lGOD", "image/gif"), ("UklGR", "image/webp")];

pub fn is_picture(block: Json) -> bool {
    matches!(&*block.get("type").str_or_empty(), "image" | "input_image" | "output_image")
        || holders(block).filter_map(media_type).any(|media_type| media_type.starts_with("image/"))
}

/// `None` where the block only points to its picture.
pub fn picture(block: Json) -> Option<Image> {
    holders(block).find_map(|holder| {
        let fields = holder.pick(["data", "url", "image_url", "uri", "image", "result"]);
        fields.into_iter().filter_map(Json::as_str).find_map(|text| {
            if let Some(url) = text.strip_prefix("data:") {
                let (media_type, base64) = url.split_once(";base64,")?;
                return Some(Image { media_type: media_type.into(), base64: base64.into() });
            }
            let is_base64 = !text.contains(':');
            let media_type = media_type(holder).or_else(|| by_signature(&text)).filter(|_| is_base64)?;
            Some(Image { media_type, base64: text.into_owned() })
        })
    })
}

fn holders(block: Json) -> impl Iterator<Item = Json> {
    block.pick(["source", "inlineData", "image_url"]).into_iter().chain([block])
}

fn media_type(holder: Json) -> Option<String> {
    holder.pick(["media_type", "mediaType", "mimeType", "mime_type", "mime"]).into_iter().find_map(Json::as_string)
}

fn by_signature(base64: &str) -> Option<String> {
    SIGNATURES.iter().find(|(start, _)| base64.starts_with(start)).map(|(_, media_type)| (*media_type).into())
}

/// The text of a string, a text block, a document, a search result or a resource.
pub fn text(block: Json) -> Option<String> {
    let [text, content, source, resource] = block.pick(["text", "content", "source", "resource"]);
    let own = |block: Json| block.as_string().or_else(|| block.get("text").as_string());
    let inner = || content.or(source.get("content")).listed().filter_map(own).reduce(|all, more| all + "\n" + &more);
    let data = || source.get("data").as_string().filter(|_| source.get("type").equals("text"));
    block.as_string().or_else(|| text.as_text()).or_else(inner).or_else(data).or_else(|| own(resource))
}

/// What a block with no text is called, such as the name of an attached file.
pub fn label(block: Json) -> Option<String> {
    let names = block.pick(["filename", "title", "name", "tool_name", "displayName", "path", "uri", "url"]);
    names.into_iter().filter_map(Json::non_blank_string).find(|name| !name.starts_with("data:"))
}

/// The words of an error, which providers nest to different depths.
pub fn error_text(error: Json) -> Option<String> {
    let nested = |error: &Json<'_>| error.get("message").non_blank_string();
    let mut levels = std::iter::successors(Some(error), |level| {
        Some(level.get("error").or(level.get("data"))).filter(|inner| !inner.is_nil())
    });
    let words = levels.find_map(|level| level.non_blank_string().or_else(|| nested(&level)));
    words.or_else(|| error.members().next().and_then(|_| error.as_text()))
}
