//! What is done to one execution, and its token.
//!
//! A token is `p1-SURROUNDINGS-MOVE-MOVE...`. In `p1-e2-5f3a90c1.2q`, standard input is empty and there
//! are two processors. The thread that makes the third visit to site `5f3a90c1` is held, and the signal
//! comes once all else is quiet. Each move counts visits from the move before it.

use std::fmt;
use std::str::FromStr;

use crate::ids::Site;

const INPUTS: [(Input, char); 3] =
    [(Input::Empty, 'e'), (Input::Open, 'o'), (Input::Terminal, 't')];
const ACTIONS: [(Action, char); 3] =
    [(Action::Signal, 's'), (Action::SignalWhenQuiet, 'q'), (Action::Pause, 'p')];

/// Names one execution, as nearly as that can be done.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Course {
    /// What the program finds around it.
    pub surroundings: Surroundings,
    /// A first signal that has no move comes at the horizon, and a later one when all is quiet.
    pub moves: Vec<Move>,
}

/// What differs from one machine or one way of starting a program to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Surroundings {
    /// Its standard input.
    pub input: Input,
    /// How many processors it is told that it has.
    pub processors: u8,
}

/// A kind of standard input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// It is at its end, as under a service manager.
    Empty,
    /// A pipe on which nothing comes.
    Open,
    /// A terminal at which nobody types. It takes the output too.
    Terminal,
}

/// Something that is done at a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// The point.
    pub at: Visit,
    /// What is done.
    pub action: Action,
}

/// A point, by its site and by how many visits to that came before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Visit {
    /// The site.
    pub site: Site,
    /// Counted from 0.
    pub number: u64,
}

/// Each holds the thread that has come to the point, until the rest has nothing more to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The signal comes at once.
    Signal,
    /// The rest runs first, so that a client can get its answer.
    SignalWhenQuiet,
    /// No signal comes.
    Pause,
}

impl Default for Surroundings {
    fn default() -> Self {
        Self { input: Input::Empty, processors: 2 }
    }
}

/// As `--stdin` has it.
impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "empty",
            Self::Open => "open",
            Self::Terminal => "terminal",
        })
    }
}

impl FromStr for Input {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_named = |input: &Self| input.to_string().eq_ignore_ascii_case(text.trim());
        INPUTS
            .map(|(input, _)| input)
            .into_iter()
            .find(is_named)
            .ok_or("give open, empty or terminal")
    }
}

impl fmt::Display for Course {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Surroundings { input, processors } = self.surroundings;
        write!(f, "p1-{}{processors}", letter_of(&INPUTS, input))?;
        self.moves.iter().try_for_each(|&Move { at, action }| {
            write!(f, "-{:x}.{}{}", at.site.0, at.number, letter_of(&ACTIONS, action))
        })
    }
}

impl FromStr for Course {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse(&text.trim().to_ascii_lowercase())
            .ok_or("this is not a token of `curfew explore`, which looks like `p1-e2-5f3a90c1.2q`")
    }
}

fn letter_of<T: PartialEq>(table: &[(T, char)], value: T) -> char {
    table.iter().find(|row| row.0 == value).expect("each value has a letter").1
}

fn parse(text: &str) -> Option<Course> {
    let mut parts = text.strip_prefix("p1-")?.split('-');
    let first = parts.next()?;
    let (input, processors) =
        INPUTS.iter().find_map(|&(input, letter)| Some((input, first.strip_prefix(letter)?)))?;
    let processors = processors.parse().ok().filter(|count| (1..=64).contains(count))?;
    let moves = parts.map(parse_move).collect::<Option<_>>()?;
    Some(Course { surroundings: Surroundings { input, processors }, moves })
}

fn parse_move(text: &str) -> Option<Move> {
    let (action, rest) =
        ACTIONS.iter().find_map(|&(action, letter)| Some((action, text.strip_suffix(letter)?)))?;
    let (site, number) = rest.split_once('.')?;
    let site = Site(u64::from_str_radix(site, 16).ok()?);
    Some(Move { at: Visit { site, number: number.parse().ok()? }, action })
}
