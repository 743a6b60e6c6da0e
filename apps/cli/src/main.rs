//! The `picnn` command.

fn main() {}
