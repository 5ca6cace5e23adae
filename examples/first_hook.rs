//! One hook, which runs whether you press Enter or Ctrl-C.

use std::error::Error;
use std::io;

fn main() -> Result<(), Box<dyn Error>> {
    let rt = curfew::install()?;
    rt.add_hook("goodbye", |cause| println!("stopping: {cause}"))?;
    println!("press Enter or Ctrl-C");
    io::stdin().read_line(&mut String::new())?;
    Ok(())
}
