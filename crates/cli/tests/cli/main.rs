//! Runs the real program. The harness leans on Linux: `/proc`, seccomp and GNU tools.
#![cfg(target_os = "linux")]

mod age;
mod commands;
mod documentation;
mod exec;
mod failures;
mod file_systems;
mod identities;
mod interruption;
mod pty;
mod sandbox;
mod secrets;
mod terminal;
mod tree;
