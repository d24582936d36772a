use countersign_blocks::Readiness;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::sync::watch;

use crate::prepare::PrepareError;
use crate::spec::size;

/// Tells the site how far preparation has come.
#[derive(Clone)]
pub(crate) struct Status(watch::Sender<Readiness>);

impl Status {
    pub(crate) fn new() -> (Self, watch::Receiver<Readiness>) {
        let (sender, receiver) = watch::channel(Readiness::Preparing("The model is starting.".into()));
        (Self(sender), receiver)
    }

    pub(crate) fn set(&self, readiness: Readiness) {
        self.0.send_replace(readiness);
    }

    /// Fails once the model has been dropped, which ends the preparation.
    pub(crate) fn preparing(&self, text: impl Into<String>) -> Result<(), PrepareError> {
        self.0.send(Readiness::Preparing(text.into())).map_err(|_| PrepareError::Unwanted)
    }
}

/// Shows a download on the site, and as a bar on a terminal or else a log line for each tenth.
pub(crate) struct DownloadProgress<'a> {
    status: &'a Status,
    total: u64,
    bar: Option<ProgressBar>,
    percent: Option<u64>,
}

impl<'a> DownloadProgress<'a> {
    pub(crate) fn new(status: &'a Status, total: u64) -> Self {
        Self { status, total, bar: None, percent: None }
    }

    pub(crate) fn reached(&mut self, bytes: u64) -> Result<(), PrepareError> {
        let bar = self.bar.get_or_insert_with(|| {
            let template = "Model {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left";
            let style =
                ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(self.total).with_style(style).with_position(bytes);
            bar.reset_eta();
            bar.with_finish(ProgressFinish::AndClear)
        });
        bar.set_position(bytes);
        let percent = bytes * 100 / self.total.max(1);
        let before = self.percent.replace(percent);
        if before == Some(percent) {
            return Ok(());
        }
        let text = format!("The model is downloading ({percent}% of {}).", size(self.total));
        if bar.is_hidden() && before.is_none_or(|before| before / 10 != percent / 10) {
            tracing::info!("{text}");
        }
        self.status.preparing(text)
    }
}
