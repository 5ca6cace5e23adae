//! The standard streams of one execution.

use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anstream::adapter::StripBytes;
use curfew_explore::{Flow, Output};
use curfew_process::sandbox::Role;
use curfew_search::sweep::Input;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::pty::{Winsize, openpty};
use nix::sys::termios::{OutputFlags, SetArg, tcgetattr, tcsetattr};

const BYTES_KEPT_OF_SERVICES: usize = 1200;

/// curfew's end, which never blocks, and the processes' end.
struct Channel {
    ours: File,
    theirs: File,
}

pub(crate) struct Streams {
    pub output: Output,
    /// What the program and the clients print, in the order of writing.
    shared: Channel,
    of_services: Channel,
    end_of_services: Vec<u8>,
    /// The program's standard input, unless that is empty.
    input: Option<Channel>,
    /// Set if that is a terminal. A check must not fail for the colours that a program uses there.
    terminal: Option<StripBytes>,
}

impl Channel {
    fn new(ours: OwnedFd, theirs: OwnedFd) -> io::Result<Self> {
        fcntl(&ours, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok(Self { ours: ours.into(), theirs: theirs.into() })
    }

    fn for_output() -> io::Result<Self> {
        let (ours, theirs) = io::pipe()?;
        let channel = Self::new(ours.into(), theirs.into())?;
        // A process that has become another user may open `/dev/stdout`.
        channel.theirs.set_permissions(Permissions::from_mode(0o666))?;
        Ok(channel)
    }

    fn terminal() -> io::Result<Self> {
        let ends = openpty(&Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }, None)?;
        let mut modes = tcgetattr(&ends.slave)?;
        modes.output_flags.remove(OutputFlags::OPOST);
        tcsetattr(&ends.slave, SetArg::TCSANOW, &modes)?;
        Self::new(ends.master, ends.slave)
    }

    /// What a process's link to its end says in `/proc`.
    fn link(&self) -> Option<PathBuf> {
        std::fs::read_link(format!("/proc/self/fd/{}", self.theirs.as_raw_fd())).ok()
    }

    fn take(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        // The error says that there is no more for now. The limit ends a race with a flood.
        let _ = (&self.ours).take(1 << 20).read_to_end(&mut bytes);
        bytes
    }
}

impl Streams {
    pub fn new(input: Input, output: Output) -> io::Result<Self> {
        let channel = match input {
            Input::Empty => None,
            Input::Open => Some(
                io::pipe().and_then(|(theirs, ours)| Channel::new(ours.into(), theirs.into()))?,
            ),
            Input::Terminal => Some(Channel::terminal()?),
        };
        Ok(Self {
            output,
            shared: Channel::for_output()?,
            of_services: Channel::for_output()?,
            end_of_services: Vec::new(),
            input: channel,
            terminal: (input == Input::Terminal).then(StripBytes::new),
        })
    }

    pub fn of(&self, role: Role) -> Vec<(RawFd, BorrowedFd<'_>)> {
        let input = self.input.as_ref().filter(|_| role == Role::Program);
        let usual = if role == Role::Service { &self.of_services } else { &self.shared };
        let output = input.filter(|_| self.is_terminal()).unwrap_or(usual).theirs.as_fd();
        [(1, output), (2, output)]
            .into_iter()
            .chain(input.map(|input| (0, input.theirs.as_fd())))
            .collect()
    }

    pub fn is_terminal(&self) -> bool {
        self.terminal.is_some()
    }

    /// What the links in `/proc` say of the output and of the program's input.
    pub fn links(&self) -> [Option<PathBuf>; 2] {
        [self.shared.link(), self.input.as_ref().map_or(Some("/dev/null".into()), Channel::link)]
    }

    /// Says whether there was anything, in which case a writer may have been woken.
    pub fn drain(&mut self, has_services: bool) -> Flow<bool> {
        let mut has_read = self.output.read_from(&self.shared.ours)?;
        if let Some((terminal, colours)) = self.input.as_ref().zip(self.terminal.as_mut()) {
            let bytes = terminal.take();
            self.output.read_from(
                &colours.strip_next(&bytes).flatten().copied().collect::<Vec<_>>()[..],
            )?;
            has_read |= !bytes.is_empty();
        }
        if has_services {
            let (bytes, end) = (self.of_services.take(), &mut self.end_of_services);
            has_read |= !bytes.is_empty();
            end.extend(bytes);
            end.drain(..end.len().saturating_sub(BYTES_KEPT_OF_SERVICES));
        }
        Ok(has_read)
    }

    pub fn end_of_services(&self) -> String {
        String::from_utf8_lossy(&self.end_of_services).trim().into()
    }
}
