//! One hook, which runs whether you press Enter or Ctrl-C.

use std::error::Error;
use std::io::{self, Write};

fn main() -> Result<(), Box<dyn Error>> {
    let rt = curfew::install()?;
    // Not `println!`, which panics if Ctrl-C has also ended the reader of a pipe.
    rt.add_hook("goodbye", |cause| _ = writeln!(io::stdout(), "stopping: {cause}"))?;
    println!("press Enter or Ctrl-C");
    io::stdin().read_line(&mut String::new())?;
    Ok(())
}
