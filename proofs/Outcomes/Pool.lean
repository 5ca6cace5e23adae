import Curfew.Model.Pool
import Outcomes.Finals

/-! # The outcomes of the worker pool, with small programs for `main` and the hooks -/
namespace Outcomes.Pool
open Curfew.Pool

inductive Op | set (flag : Nat) | await (flag : Nat) | get (flag : Nat) | start (hook : Nat)
  deriving DecidableEq

structure Case where
  faults : Bool := false
  stages : List Stage := []
  /-- `main`, which exits after its last operation, and then each hook. So hooks count from 1. -/
  bodies : List (List Op) := []

private def parseOps : List String → Option (List Op)
  | [] => some []
  | word :: number :: rest => do
    let op ← [("set", Op.set), ("await", .await), ("get", .get), ("start", .start)].lookup word
    return op (← number.toNat?) :: (← parseOps rest)
  | _ => none

/-- Reads lines such as `faults`, `run set 0 await 1`, `stage 1 2` and `limited-stage 3`. -/
def parse (text : String) : Option Case :=
  (text.splitOn "\n").foldrM (init := {}) fun line case => do
    let stage (limited : Bool) (hooks : List String) : Option Case :=
      return { case with stages := ⟨← hooks.mapM String.toNat?, limited⟩ :: case.stages }
    match (line.splitOn " ").filter (· ≠ "") with
    | [] => case
    | ["faults"] => some { case with faults := true }
    | "run" :: ops => return { case with bodies := (← parseOps ops) :: case.bodies }
    | "stage" :: hooks => stage false hooks
    | "limited-stage" :: hooks => stage true hooks
    | _ => none

deriving instance Hashable for Stage, Runner, Carrier, State

private structure Process where
  pool : State
  /-- For each body, the results of its operations so far. -/
  results : List (List String)
  flags : List Nat := []
  /-- The hooks on workers whose code has returned. -/
  returned : List Nat := []
  deriving DecidableEq, Hashable

private def Process.done (p : Process) (body : Nat) : Nat := p.results[body]!.length

private def perform (case : Case) (p : Process) (body : Nat) (op : Op) : List Process :=
  let give (result : String) (p : Process) :=
    { p with results := p.results.modify body (· ++ [result]) }
  match op with
  | .set flag => [give "ok" { p with flags := p.flags.insert flag }]
  | .await flag => if flag ∈ p.flags then [give "ok" p] else []
  | .get flag => [give (toString (p.flags.contains flag)) p]
  | .start hook =>
    if hook ∈ p.pool.started then [give "already-started" p]
    else give "ok" { p with pool := p.pool.admit hook .own } ::
      if case.faults then [give "no-thread" p] else []

/-- Spoils a step of the pool, given the states before and after it. -/
abbrev Spoiler := State → State → State

def wrongSteps : List (String × Spoiler) := [
  ("no-next-worker", fun before after =>
    if before.newWorkers = 1 ∧ after.unstarted.length < before.unstarted.length then
      { after with newWorkers := 0 } else after),
  ("no-reuse", fun _ after => { after with freeWorkers := [] }),
  ("no-stand-in", fun before after =>
    if before.runner = .awaitsStarts ∧ after.runner = .works then before else after),
  ("lost-notification", fun before after =>
    if after.alive.length < before.alive.length then { after with asleep := before.asleep }
    else after)]

private def next (case : Case) (spoil : Spoiler) (p : Process) : List Process :=
  let become (states : List State) :=
    ((states.map (spoil p.pool)).filter (· ≠ p.pool)).map ({ p with pool := · })
  let run (body : Nat) (atEnd : List Process) :=
    (case.bodies[body]![p.done body]?).elim atEnd (perform case p body)
  let endOnWorker (hook : Nat) :=
    if hook ∉ p.returned then
      [{ p with pool := spoil p.pool (p.pool.free hook), returned := hook :: p.returned }]
    else if hook ∈ p.pool.freeWorkers then []
    else (become [p.pool.die hook]).map ({ · with returned := p.returned.erase hook })
  run 0 (become (steps case.faults p.pool)) ++ p.pool.alive.flatMap fun hook =>
    match p.pool.carriers.lookup hook with
    | some (.workerOf last) => if last ∈ p.pool.alive then [] else run hook (endOnWorker hook)
    | some .newWorker => run hook (endOnWorker hook)
    | _ => run hook (become [p.pool.die hook])

private def showCarrier : Carrier → String
  | .own | .newWorker => "a new thread"
  | .runner => "the runner"
  | .workerOf hook => s!"the thread of {hook}"

private def Process.lines (p : Process) : List String :=
  (if p.pool.runner = .done then ["done"] else []) ++
  (p.pool.carriers.map fun (hook, carrier) => s!"{hook} on {showCarrier carrier}") ++
  p.results.zipIdx.flatMap fun (results, body) =>
    (results.zipIdx 1).map fun (result, step) => s!"{body} {step} {result}"

/-- The lines of each outcome. Nothing ends the process, so every thread runs as far as it can. -/
def outcomes (case : Case) (spoil : Spoiler) (maxStates : Nat) : Option (List (List String)) :=
  let init : Process := { pool := { stages := case.stages }, results := case.bodies.map fun _ => [] }
  (finals init (next case spoil) maxStates).map (·.map (·.lines.mergeSort))

end Outcomes.Pool
