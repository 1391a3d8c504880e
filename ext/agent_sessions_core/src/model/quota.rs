use super::Timestamp;

/// How much of one allowance a provider said was used, at one moment.
#[derive(Debug, Clone, PartialEq)]
pub struct Quota {
    /// Tells it from the agent's other allowances, such as `5h` or `premium_interactions`.
    pub name: String,
    pub recorded_at: Timestamp,
    pub used_percent: Option<f64>,
    pub window_minutes: Option<i64>,
    pub resets_at: Option<Timestamp>,
    /// It comes from a request that was turned down.
    pub refused: bool,
}

impl Quota {
    pub fn new(name: String, recorded_at: Timestamp, used_percent: Option<f64>) -> Self {
        let used_percent = used_percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
        Self { name, recorded_at, used_percent, window_minutes: None, resets_at: None, refused: false }
    }

    /// A window's length as a name: `5h`, `7d`.
    pub fn window_name(minutes: i64) -> String {
        match minutes {
            _ if minutes % 1440 == 0 => format!("{}d", minutes / 1440),
            _ if minutes % 60 == 0 => format!("{}h", minutes / 60),
            _ => format!("{minutes}m"),
        }
    }
}
