//! Cline's task folders, which Roo Code took over: `<root>/tasks/<id>/`, with two lists that are each rewritten whole.
//!
//! The history is what went to the model, and gives the messages. The screen is what the person saw, and gives the
//! tokens and the provider's errors.

mod calls;
mod folders;
mod history;
mod results;
mod screen;
mod task;
mod tools;

pub use folders::{
    TASKS, belongings, discover_editors, editor_folders, files, indexes, is_task_file, keep_one_of_each_id, list,
    session_at, watched,
};
pub use history::History;
pub use task::{Flavour, agent_version, is_log_of, parent_id, project, read, read_spending, subtasks};
pub use tools::{AUTHOR_CLUES, TOOLBOX};
