//! Runs the real program. The harness leans on Linux: `/proc`, `LD_PRELOAD` and GNU tools.
#![cfg(target_os = "linux")]

mod commands;
mod documentation;
mod failures;
mod interruption;
mod pty;
mod sandbox;
mod terminal;
