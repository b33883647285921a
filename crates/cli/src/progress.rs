//! The progress bar on standard error.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// A job that is over sooner shows nothing.
const DELAY: Duration = Duration::from_millis(200);

const WITH_TOTAL: &str =
    "{percent:>3}% [{wide_bar}] {bytes:>10} of {total_bytes}  {bytes_per_sec:>12}  {eta:>3} left";
const WITHOUT_TOTAL: &str = "{bytes}  {bytes_per_sec}  {elapsed}";

/// Erases itself when it is dropped.
pub struct Progress {
    /// `None` if it is never to be shown.
    started: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl Progress {
    /// `wanted` is false when the data itself is on the terminal.
    pub fn new(wanted: bool) -> Self {
        Self { started: (wanted && io::stderr().is_terminal()).then(Instant::now), bar: None }
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn aside(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn show(&mut self, done: u64, total: Option<u64>) {
        // Show nothing before the first byte, since the command that feeds us may be asking for a
        // password.
        let Some(elapsed) = self.started.filter(|_| done > 0).map(|at| at.elapsed()) else {
            return;
        };
        if elapsed < DELAY {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let template = if total.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL };
            let style = ProgressStyle::with_template(template).expect("the templates are valid");
            let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::stderr_with_hz(10))
                .with_style(style.progress_chars("=> "))
                .with_finish(ProgressFinish::AndClear)
                .with_position(done)
                .with_elapsed(elapsed);
            // Without this, the bar would work out the speed as if the bytes so far had taken no time.
            bar.reset_eta();
            bar
        });
        bar.set_position(done);
    }
}
