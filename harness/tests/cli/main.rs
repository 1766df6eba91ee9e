//! The real binary, in a scratch home, against a scripted model server.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod all_or_nothing;
mod ask;
mod audit;
mod bad_days;
mod baseline;
mod case_files;
#[cfg(unix)]
mod command;
mod conversation;
mod daily;
mod desk;
mod diff;
mod eval;
mod evidence;
mod examples;
mod gate;
mod home;
mod hosted;
mod http;
mod judge;
mod layers;
mod library;
mod looks;
mod manners;
mod model;
mod months;
mod optimize;
mod promptfoo;
mod prompts;
mod proposals;
mod reconcile;
mod reflection;
mod releases;
mod sales;
mod scripted;
mod sequential;
mod servers;
mod setup;
mod shards;
mod shop;
mod text_stays_text;
mod thinking;
mod trade;
mod viewer;
mod web;
