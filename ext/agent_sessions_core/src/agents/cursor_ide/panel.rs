//! The chat panel of 2024, whose tabs are one value in each workspace's database.

use std::path::Path;

use super::items;
use crate::json::Json;
use crate::model::{Detail, Fidelity, Format, Message, Part, Role, Session, Zone};
use crate::read::builder::MessageBuilder;
use crate::read::documents;
use crate::read::{self, Pass};
use crate::source::sqlite;

pub const KEY: &str = "workbench.panel.aichat.view.aichat.chatdata";

fn text(bubble: Json) -> Option<String> {
    bubble.pick(["text", "rawText"]).into_iter().find_map(Json::non_blank_string)
}

/// The tabs that have anything in them. Every workspace has an empty one.
pub fn sessions(panel: Json, database: &Path, project: Option<&str>) -> Vec<Session> {
    let session = |tab: Json| {
        tab.get("bubbles").items().find_map(text)?;
        Some(Session {
            updated_at: tab.get("lastSendTime").millis(Zone::Local).or_else(|| Some(sqlite::modified(database))),
            fidelity: Fidelity::Messages,
            project: Detail::Known(project.map(String::from)),
            title: Detail::Known(tab.get("chatTitle").non_blank_string()),
            parent_id: Detail::Known(None),
            ..Session::new(tab.get("tabId").as_string()?, database, Format::Sqlite)
        })
    };
    panel.get("tabs").items().filter_map(session).collect()
}

pub fn read(session: &Session) -> Box<dyn Pass> {
    let (database, id) = (session.path.clone(), session.id_text().into_owned());
    read::once(move |cx, out| {
        let panel = sqlite::query_or_default(cx, &database, |db| items::load(db, KEY))?;
        let tab = panel.root().get("tabs").items().find(|tab| tab.get("tabId").equals(&id)).unwrap_or_default();
        documents::each_message(tab.get("bubbles"), out, |_, bubble, out| {
            let (mut builder, kind) = (MessageBuilder::new(&out.want), bubble.get("type"));
            let role = builder.role(
                [("user", Role::User), ("ai", Role::Assistant)]
                    .into_iter()
                    .find(|(name, _)| kind.equals(name))
                    .map(|(_, role)| role),
                kind,
            );
            let Some(text) = text(bubble) else { return };
            builder.push(Part::text(text));
            let message =
                Message { model: bubble.get("modelType").as_shared_str(), ..builder.finish(role, None, bubble) };
            out.message(message);
        });
        Ok(())
    })
}
