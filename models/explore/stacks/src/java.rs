//! Reads HotSpot's thread dump, and finds the sources that it names.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use crate::own::Here;
use crate::{Frame, JDK_PREFIXES, MonitorWait};

const MAX_ENTRIES: usize = 100_000;

/// These are the user's all the same if their source is in the current folder.
const LIBRARIES: &str = "akka. ch.qos. clojure. com.amazonaws. com.fasterxml. com.google. com.mongodb. \
    com.mysql. com.rabbitmq. com.sun. com.zaxxer. groovy. io.grpc. io.helidon. io.javalin. io.ktor. \
    io.lettuce. io.micrometer. io.micronaut. io.netty. io.opentelemetry. io.quarkus. io.reactivex. \
    io.smallrye. io.undertow. io.vertx. jakarta. javax. kotlin. kotlinx. liquibase. okhttp3. okio. \
    oracle. org.apache. org.aspectj. org.codehaus. org.eclipse. org.flywaydb. org.glassfish. org.h2. \
    org.hibernate. org.hsqldb. org.jboss. org.jooq. org.junit. org.mariadb. org.mybatis. org.postgresql. \
    org.quartz. org.slf4j. org.springframework. org.sqlite. org.xnio. org.yaml. reactor. redis.clients. \
    scala. software.amazon.";

pub(crate) fn own_frame(dump: &str, thread: i32, here: &Here) -> Option<Frame> {
    let lines: Vec<_> = dump.lines().collect();
    let (_, lines) = threads(&lines).rfind(|(id, _)| *id == thread)?;
    // A virtual thread's frames follow those of its carrier.
    let lines =
        lines.rsplit(|line| line.trim_start().starts_with("Mounted virtual thread")).next()?;
    let frames = lines.iter().copied().filter_map(frame);
    let frames: Vec<_> = frames.filter(|f| !is_in(f, JDK_PREFIXES.iter().copied())).collect();
    let sources = files_named_in(&frames, &here.0);
    here.prefer(frames.into_iter().filter_map(|frame| match source(&frame, &sources) {
        Some(file) => Some(Frame { file: Some(file.clone()), ..frame }),
        None => (!is_in(&frame, LIBRARIES.split(' '))).then_some(frame),
    }))
}

pub(crate) fn monitor_wait(dump: &str, thread: i32) -> Option<MonitorWait> {
    let lines: Vec<_> = dump.lines().collect();
    let (_, own) = threads(&lines).rfind(|(id, _)| *id == thread)?;
    let mut wanted =
        monitors(own, "waiting to lock").chain(monitors(own, "waiting to re-lock in wait()"));
    let (address, class) = wanted.next()?;
    // A thread in `wait` still lists the monitor that it has let go.
    let (owner, _) = threads(&lines).rfind(|(_, lines)| {
        monitors(lines, "locked").any(|(other, _)| other == address)
            && !lines.iter().any(|line| line.contains("- waiting") && line.contains(address))
    })?;
    let short = |class: &str| {
        class
            .rsplit(['.', '$'])
            .find(|it| it.starts_with(char::is_alphabetic))
            .unwrap_or(class)
            .to_owned()
    };
    let object = class
        .strip_prefix("java.lang.Class for ")
        .map_or_else(|| short(class), |class| short(class) + ".class");
    Some(MonitorWait { object, owner })
}

pub(crate) fn thread_name(dump: &str, thread: i32) -> Option<&str> {
    let heading = dump.lines().rfind(|line| thread_id(line) == Some(thread))?;
    Some(heading.strip_prefix('"')?.rsplit_once("\" ")?.0)
}

/// The address and the class in each line such as `- locked <0x8> (a Store)`.
fn monitors<'a>(lines: &'a [&str], verb: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    lines.iter().filter_map(move |line| {
        let rest = line.trim().strip_prefix("- ")?.strip_prefix(verb)?;
        rest.trim_start().strip_suffix(')')?.split_once(" (a ")
    })
}

/// Each thread's id, with the lines under its heading.
fn threads<'a>(lines: &'a [&'a str]) -> impl DoubleEndedIterator<Item = (i32, &'a [&'a str])> {
    lines.iter().enumerate().filter_map(|(index, line)| {
        let mut rest = lines[index + 1..].split(|line| line.is_empty() || line.starts_with('"'));
        Some((thread_id(line)?, rest.next()?))
    })
}

/// That of the thread whose heading this is.
fn thread_id(line: &str) -> Option<i32> {
    let (_, fields) = line.rsplit_once("\" ").filter(|(_, fields)| fields.contains(" tid=0x"))?;
    // The carrier of a virtual thread has its id only in brackets.
    let id = fields.split(' ').find_map(|field| {
        field.strip_prefix("nid=").or_else(|| field.strip_prefix('[')?.strip_suffix(']'))
    })?;
    id.strip_prefix("0x").map_or_else(|| id.parse(), |hex| i32::from_str_radix(hex, 16)).ok()
}

fn frame(line: &str) -> Option<Frame> {
    let (function, place) = line.trim().strip_prefix("at ")?.strip_suffix(')')?.rsplit_once('(')?;
    // A module may come first.
    let place = place.rsplit('/').next()?;
    let (file, line) = place.split_once(':').map_or((place, None), |(f, l)| (f, l.parse().ok()));
    let file = file.contains('.').then(|| file.into());
    let is_generated = line.is_none() && (function.contains("$$") || function.contains("$Proxy"));
    (!is_generated).then(|| Frame { function: function.into(), file, line })
}

fn is_in<'a>(frame: &Frame, mut packages: impl Iterator<Item = &'a str>) -> bool {
    packages.any(|package| frame.function.starts_with(package))
}

/// The file that declares the frame's package. Its folder need not be named after that.
fn source<'a>(frame: &Frame, sources: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let (name, package) = (frame.file.as_ref()?, frame.function.rsplitn(3, '.').nth(2));
    sources.iter().filter(|file| file.ends_with(name)).find(|file| {
        let Ok(text) = fs::read(file) else { return false };
        let text = String::from_utf8_lossy(&text);
        let declared = text.lines().find_map(|line| line.trim_start().strip_prefix("package "));
        declared.and_then(|rest| rest.trim_start().split([';', ' ']).next()) == package
    })
}

/// Breadth first, so that a source comes before its copies in a build's folders. It follows no links.
fn files_named_in(frames: &[Frame], root: &Path) -> Vec<PathBuf> {
    let (mut files, mut left) = (Vec::new(), MAX_ENTRIES);
    let mut folders = VecDeque::from([root.to_owned()]);
    while let Some(folder) = folders.pop_front().filter(|_| left > 0 && !frames.is_empty()) {
        for entry in fs::read_dir(folder).into_iter().flatten().take(left).flatten() {
            left -= 1;
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            if kind.is_dir() && !name.as_encoded_bytes().starts_with(b".") && name != "node_modules"
            {
                folders.push_back(entry.path());
            } else if kind.is_file()
                && frames.iter().any(|f| f.file.as_deref() == Some(name.as_ref()))
            {
                files.push(entry.path());
            }
        }
    }
    files
}
