//! The user's `--check` command.

use std::fs::{self, File};
use std::io::{self, Read};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use curfew_process::OwnedChild;
use curfew_report::suite::{Error, Result};

use crate::program::{Execution, Workplace};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const OUTPUT_KEPT: u64 = 4096;
/// The shell's statuses for a command that it cannot run, and one that it cannot find.
const NOT_RUN: [i32; 2] = [126, 127];

/// A check that did not pass.
#[derive(Clone, Debug)]
pub(crate) struct Rejection {
    pub status: ExitStatus,
    pub output: String,
}

pub(crate) fn run(check: &str, at: &Workplace, execution: &Execution) -> Result<Option<Rejection>> {
    let (input, output) = (at.private.join("check-input"), at.private.join("check-output"));
    let mut command = Command::new("sh");
    command.args(["-c", check]).current_dir(&at.folder);
    command.env("CURFEW_END", execution.end.to_string()).env("TMPDIR", &at.temporary);
    at.scratch.while_open(|| {
        let mut redirect = || {
            fs::write(&input, &execution.output)?;
            let file = File::create(&output)?;
            command.stdin(File::open(&input)?).stdout(file.try_clone()?).stderr(file);
            io::Result::Ok(())
        };
        redirect().map_err(Error::io("write to", &at.private))
    })?;
    let mut child = at.scratch.spawn(&mut command)?;
    let Some(status) = wait(&mut child).map_err(Error::new)? else {
        return Err(Error::new(format!("the check `{check}` did not end within {TIME_LIMIT:?}")));
    };
    if status.success() {
        return Ok(None);
    }
    let mut printed = Vec::new();
    let read =
        File::open(&output).and_then(|file| file.take(OUTPUT_KEPT).read_to_end(&mut printed));
    read.map_err(Error::io("read", &output))?;
    let output = String::from_utf8_lossy(&printed).trim_end().to_owned();
    if status.code().is_some_and(|code| NOT_RUN.contains(&code)) {
        let help =
            "it runs in the execution's folder, which has only the files that it or --copy names";
        return Err(Error::new(format!("the check `{check}` cannot be run:\n{output}")).help(help));
    }
    Ok(Some(Rejection { status, output }))
}

#[cfg(target_os = "linux")]
fn wait(child: &mut OwnedChild) -> io::Result<Option<ExitStatus>> {
    use std::os::fd::AsFd;

    use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
    use rustix::process::{Pid, PidfdFlags, pidfd_open};

    let pid = Pid::from_raw(child.pid().as_raw()).expect("a child's id is positive");
    let ended = pidfd_open(pid, PidfdFlags::empty())?;
    let limit = PollTimeout::try_from(TIME_LIMIT).expect("the limit is short");
    while poll(&mut [PollFd::new(ended.as_fd(), PollFlags::POLLIN)], limit)
        == Err(nix::Error::EINTR)
    {}
    child.try_wait()
}

#[cfg(not(target_os = "linux"))]
fn wait(_: &mut OwnedChild) -> io::Result<Option<ExitStatus>> {
    Err(io::ErrorKind::Unsupported.into())
}
