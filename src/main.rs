//! A task and handoff tracker for coding agents and the people who run them.

mod agents;
mod api;
mod child;
mod cli;
mod documents;
mod drafts;
mod engine;
mod formats;
mod input;
mod mcp;
mod meter;
mod model;
mod monitor;
mod os;
mod query;
mod relay;
mod repo;
mod runner;
mod search;
mod serve;
mod store;
mod transport;
mod view;
mod work;

fn main() -> std::process::ExitCode {
    os::prepare_process();
    store::Store::prepare_library();
    cli::main(std::env::args_os().skip(1))
}
