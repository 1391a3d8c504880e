//! Which parts of a message are exported.

use crate::model::{Image, Message, Origin, Part, PartKind, Role};

/// Formats that cannot hold a script or a link.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// What is exported besides prompts, replies and providers' errors.
#[derive(Debug, Clone, Copy, Default)]
pub struct Selection {
    pub thinking: bool,
    pub images: bool,
    /// System messages, and what the agent added to the prompts.
    pub context: bool,
    /// Leave out tool calls and their results.
    pub without_tools: bool,
}

impl Selection {
    /// Drops the other parts. An image that is left out keeps its place, with no data.
    pub(super) fn apply(self, message: &mut Message) {
        let role = message.role;
        message.parts.retain_mut(|part| {
            self.attribute(part, role);
            if part.kind == PartKind::Image && part.images.is_empty() {
                part.images.push(Image { media_type: String::new(), base64: String::new() });
            }
            part.images.iter_mut().for_each(|image| self.screen(image));
            self.keeps(part) && !(self.without_tools && role == Role::Tool)
        });
    }

    /// Takes the agent's wrapping off a prompt unless context is wanted, and marks what counts as context.
    fn attribute(self, part: &mut Part, role: Role) {
        let is_error = part.is_provider_error();
        match (&mut part.origin, part.kind) {
            (Origin::Wrapped(typed), _) if !self.context => {
                part.text = Some(std::mem::take(typed));
                part.origin = Origin::Typed;
            }
            (origin, PartKind::Unknown) if !is_error => *origin = Origin::Injected,
            (origin, PartKind::Text) if role == Role::System => *origin = Origin::Injected,
            _ => {}
        }
    }

    fn screen(self, image: &mut Image) {
        let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
        if !IMAGE_TYPES.contains(&image.media_type.as_str()) {
            image.media_type.clear();
        }
        if !self.images || image.media_type.is_empty() || !image.base64.bytes().all(is_base64) {
            image.base64.clear();
        }
    }

    fn keeps(self, part: &Part) -> bool {
        let has_text = part.text.as_deref().is_some_and(|text| !text.trim().is_empty());
        match part.kind {
            PartKind::ToolUse | PartKind::ToolResult => !self.without_tools,
            PartKind::Image => true,
            PartKind::Thinking => has_text && self.thinking,
            PartKind::Text | PartKind::Unknown => has_text && (self.context || part.origin != Origin::Injected),
        }
    }
}
