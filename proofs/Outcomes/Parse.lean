import Curfew.Model.Scenario

/-! # Reading the normalised scenario form that adapters are given -/
namespace Outcomes
open Curfew

/-- The names behind a scenario's numbers, by namespace. -/
structure Names where
  threads : List String
  routines : List String
  groups : List String
  flags : List String
  monitors : List String
  files : List String

def results : List (String × Result) :=
  [("ok", .ok), ("true", .bool true), ("false", .bool false), ("in-progress", .inProgress),
    ("running", .running), ("duplicate", .duplicate), ("denied", .denied), ("taken", .taken),
    ("already-started", .alreadyStarted), ("interrupted", .interrupted), ("no-thread", .noThread),
    ("timeout", .timeout), ("unsupported", .unsupported), ("init-failed", .initFailed)]

private abbrev Line := List String

private def number (names : List String) (name : String) : Except String Nat :=
  (names.idxOf? name).elim (throw s!"`{name}` is not declared") pure

private def int (word : String) : Except String Int :=
  word.toInt?.elim (throw s!"`{word}` is not a number") pure

private def nat (word : String) : Except String Nat :=
  word.toNat?.elim (throw s!"`{word}` is not a natural number") pure

/-- The distinct second words of the lines that start with one of `keywords`. -/
private def namedBy (lines : List Line) (keywords : List String) : List String :=
  List.eraseDups <| lines.filterMap fun
    | keyword :: name :: _ => if keyword ∈ keywords then some name else none
    | _ => none

private def scope (names : Names) (name : String) : Except String Scope :=
  if name = "default" then pure .default
  else if name ∈ names.groups then .group <$> number names.groups name
  else .thread <$> number names.threads name

private def op (names : Names) (line : Line) : Except String Op := do
  let thread := number names.threads
  let routine := number names.routines
  let timed := line.length = 3
  match line with
  | ["add", t] => return .add (← thread t) 0
  | ["add", t, "stage", n] => return .add (← thread t) (← nat n)
  | ["remove", t] => .remove <$> thread t
  | ["start", t] => .start <$> thread t
  | ["spawn", t] => .spawn <$> thread t
  | ["limit-stage", n] => .limitStage <$> nat n
  | ["join", t] | ["join", t, "timed"] => return .join (← thread t) timed
  | ["interrupt", t] => .interrupt <$> thread t
  | ["alive", t] => .alive <$> thread t
  | ["exit", n] => .exit <$> int n
  | ["halt", n] => .halt <$> int n
  | ["signal", "HUP"] => return .signal .hup
  | ["signal", "INT"] => return .signal .int
  | ["signal", "TERM"] => return .signal .term
  | ["signal", "QUIT"] => return .signal .quit
  | ["signal", "KILL"] => return .signal .kill
  | ["throw"] => return .throw
  | ["stop-if", word] =>
    (results.lookup word).elim (throw s!"`{word}` is not a result") (pure ∘ .stopIf)
  | ["mark"] | ["sleep"] => return .mark
  | ["set", f] => .set <$> number names.flags f
  | ["await", f] | ["await", f, "timed"] => return .await (← number names.flags f) timed
  | ["get", f] => .get <$> number names.flags f
  | ["lock", m] | ["lock", m, "timed"] => return .lock (← number names.monitors m) timed
  | ["unlock", m] => .unlock <$> number names.monitors m
  | ["slot", n, r] => return .slot (← nat n) (← routine r) false
  | ["slot", n, r, "late"] => return .slot (← nat n) (← routine r) true
  | ["delete-on-exit", f] => .deleteOnExit <$> number names.files f
  | ["exists", f] => .exists <$> number names.files f
  | ["create", f] => .create <$> number names.files f
  | ["handler", x, r] => return .handler (← scope names x) (← routine r)
  | ["finalizer", r] => .finalizer <$> routine r
  | ["finalizers-on-exit", "on"] => return .finalizersOnExit true
  | ["finalizers-on-exit", "off"] => return .finalizersOnExit false
  | ["deny", "exit"] => return .denyExit
  | ["deny", "hooks"] => return .denyHooks
  | ["request-exit", n] => .requestExit <$> int n
  | ["process-exit", n] => .processExit <$> int n
  | ["await-shutdown"] => return .awaitShutdown
  | ["shutting-down"] => return .shuttingDown
  | ["starve"] => return .starve
  | _ => throw s!"`{" ".intercalate line}` is not an operation"

/-- The rest of the line that declares `name`, and the lines up to the next declaration. -/
private def block (lines : List Line) (keyword name : String) : Except String (Line × List Line) :=
  match lines.dropWhile (·.take 2 ≠ [keyword, name]) with
  | [] => throw s!"there is no `{keyword} {name}`"
  | header :: rest =>
    pure (header.drop 2, rest.takeWhile (·.headD "" ∉ ["thread", "routine", "group"]))

/-- The groups above a declaration with these attributes, innermost first. -/
private def ancestors (lines : List Line) (names : Names) : Nat → Line → Except String (List Nat)
  | depth + 1, ["in", group] | depth + 1, ["daemon", "in", group] => do
    let (attributes, _) ← block lines "group" group
    return (← number names.groups group) :: (← ancestors lines names depth attributes)
  | _, [] | _, ["daemon"] | _, ["virtual"] => pure []
  | _, attributes => throw s!"bad attributes `{" ".intercalate attributes}`"

def parse (dialect : Dialect) (text : String) : Except String (Scenario × Names) := do
  let lines := (text.splitOn "\n").map fun line => (line.splitOn " ").filter (· ≠ "")
  let lines := lines.filter fun line =>
    line.headD "#" ∉ ["#", "always", "sometimes", "never", "rules", "dialects"]
  let (options, lines) := lines.partition (·.head? = some "option")
  let names : Names := {
    threads := ("main" :: namedBy lines ["thread"]).eraseDups
    routines := namedBy lines ["routine"]
    groups := namedBy lines ["group"]
    flags := namedBy lines ["set", "await", "get"]
    monitors := namedBy lines ["lock", "unlock"]
    files := namedBy lines ["delete-on-exit", "exists", "create"] }
  let threads ← names.threads.mapM fun name => do
    let (attributes, body) ← block lines "thread" name
    return { body := ← body.mapM (op names)
             daemon := attributes.headD "" ∈ ["daemon", "virtual"]
             groups := ← ancestors lines names names.groups.length attributes }
  let routines ← names.routines.mapM fun name => do
    (← block lines "routine" name).2.mapM (op names)
  let absent ← (namedBy lines ["create"]).mapM (number names.files)
  let scenario ← options.foldlM (init := { dialect, threads, routines, absent }) fun sc => fun
    | ["option", "deadline", n] => return { sc with deadline := some (← int n) }
    | ["option", "second-signal-halts"] => return { sc with secondSignalHalts := true }
    | ["option", "hook-failure-status", n] => return { sc with hookFailureStatus := some (← int n) }
    | ["option", "kept-main"] => return { sc with keptMain := true }
    | line => throw s!"`{" ".intercalate line}` is not an option"
  return (scenario, names)

end Outcomes
