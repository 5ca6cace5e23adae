/-!
# The worker pool of `src/hooks.rs`

One step is one critical section of the core. The fields and functions have the core's names. A
hook's own code is left open: it may end at any time or never, and may start another by hand.
-/
namespace Curfew.Pool

structure Stage where
  hooks : List Nat
  limited : Bool := false
  deriving DecidableEq

/-- Where the thread that runs the sequence is, in `run_hooks` and `run_stage`. -/
inductive Runner
  | nextStage
  /-- It stands in for a worker, and is about to call `start_next`. -/
  | works
  | runs (hook : Nat)
  | awaitsStarts
  | joins
  | givesUp
  | done
  deriving DecidableEq

/-- The thread on which a hook runs. -/
inductive Carrier
  /-- The hook was started by hand. -/
  | own
  | runner
  | newWorker
  /-- The worker that ran `hook` just before. -/
  | workerOf (hook : Nat)
  deriving DecidableEq

structure State where
  /-- The stages that have not begun. -/
  stages : List Stage
  /-- Whether the current stage has a limit. -/
  limited : Bool := false
  runner : Runner := .nextStage
  /-- The runner waits on the monitor, and does not look again until it is notified. -/
  asleep : Bool := false
  unstarted : List Nat := []
  running : Nat := 0
  spareWorker : Bool := false
  /-- How many workers were created and have not yet called `start_next`. -/
  newWorkers : Nat := 0
  /-- For each other worker that is about to call it, the hook whose code has just returned. -/
  freeWorkers : List Nat := []
  /-- One entry for each start so far. -/
  started : List Nat := []
  carriers : List (Nat × Carrier) := []
  alive : List Nat := []
  /-- The live threads whose entry has `hook` set. -/
  awaited : List Nat := []
  deriving DecidableEq

def State.allEnded (s : State) : Bool := s.running = 0 ∧ s.unstarted = []

def State.admit (s : State) (hook : Nat) (carrier : Carrier) : State :=
  { s with started := hook :: s.started, alive := hook :: s.alive
           carriers := (hook, carrier) :: s.carriers }

-- With `faults`, each creation of a thread may fail.
variable (faults : Bool)

def ensureSpareWorker (s : State) : List State :=
  if s.spareWorker then [s]
  else { s with spareWorker := true, newWorkers := s.newWorkers + 1 } :: if faults then [s] else []

/-- Takes a hook off `unstarted`. One that was started by hand is only waited for. -/
def State.take (s : State) (hook : Nat) (carrier : Carrier) : State :=
  let s := if hook ∈ s.started then s else s.admit hook carrier
  { s with
    unstarted := s.unstarted.erase hook
    awaited := if hook ∈ s.alive then hook :: s.awaited else s.awaited
    running := if hook ∈ s.alive then s.running + 1 else s.running
    asleep := s.asleep && !(s.unstarted.erase hook).isEmpty }

/-- The loop of `start_next`, with `left` hooks unstarted. Gives the hook that its caller runs. -/
def startNext (carrier : Carrier) : (left : Nat) → State → List (Option Nat × State)
  | 0, s => [(none, s)]
  | left + 1, s => s.unstarted.flatMap fun hook =>
    let taken := s.take hook carrier
    if hook ∈ s.started then startNext carrier left taken
    else if left = 0 then [(some hook, taken)]
    else (ensureSpareWorker faults taken).map fun s =>
      (some hook, { s with asleep := s.asleep && s.spareWorker })

def workerSteps (s : State) : List State :=
  let work (carrier : Carrier) (s : State) := (startNext faults carrier s.unstarted.length s).map (·.2)
  (if s.newWorkers = 0 then []
    else work .newWorker { s with newWorkers := s.newWorkers - 1, spareWorker := false }) ++
  s.freeWorkers.flatMap fun last =>
    work (.workerOf last) { s with freeWorkers := s.freeWorkers.erase last }

def runnerSteps (s : State) : List State :=
  match s.runner with
  | .nextStage =>
    match s.stages with
    | [] => [{ s with runner := .done }]
    | stage :: stages =>
      (ensureSpareWorker faults
        { s with stages, limited := stage.limited, unstarted := s.unstarted ++ stage.hooks }).map
        fun s => { s with runner := if s.spareWorker then .awaitsStarts else .works }
  | .works =>
    (startNext faults .runner s.unstarted.length s).map fun (hook, s) =>
      { s with runner := hook.elim .awaitsStarts .runs }
  | .awaitsStarts =>
    if s.asleep then []
    else if s.allEnded then [{ s with runner := .nextStage }]
    else if s.unstarted = [] then [{ s with runner := .joins }]
    else if s.spareWorker then [{ s with asleep := true }]
    else [{ s with runner := .works }]
  | .joins =>
    if s.asleep then if s.limited then [{ s with runner := .givesUp, asleep := false }] else []
    else if s.allEnded then [{ s with runner := .nextStage }]
    else [{ s with asleep := true }]
  | .givesUp => [{ s with runner := .nextStage, awaited := [], running := 0 }]
  | .runs _ | .done => []

/-- The pool's own steps. None of them needs a hook to do anything. -/
def steps (s : State) : List State := runnerSteps faults s ++ workerSteps faults s

/-- The code of a hook has returned. Its worker looks for the next hook before this one dies. -/
def State.free (s : State) (hook : Nat) : State := { s with freeWorkers := hook :: s.freeWorkers }

/-- The last step of a hook. If the runner carried it, that goes on working only if others wait to
start. -/
def State.die (s : State) (hook : Nat) : State :=
  let running := if hook ∈ s.awaited then s.running - 1 else s.running
  { s with
    alive := s.alive.erase hook
    awaited := s.awaited.erase hook
    running
    asleep := s.asleep ∧ ¬ (hook ∈ s.awaited ∧ running = 0 ∧ s.unstarted = [])
    runner := if s.runner ≠ .runs hook then s.runner
      else if s.unstarted = [] then .awaitsStarts else .works }

/-- The states that the pool can reach, with these stages and whatever the program does. -/
inductive Reachable (stages : List Stage) : State → Prop
  | init : Reachable stages { stages }
  | step {s s'} : Reachable stages s → s' ∈ steps faults s → Reachable stages s'
  | startByHand {s} hook : Reachable stages s → hook ∉ s.started →
    Reachable stages (s.admit hook .own)
  | free {s} hook : Reachable stages s → Reachable stages (s.free hook)
  | die {s} hook : Reachable stages s → hook ∈ s.alive → Reachable stages (s.die hook)
  /-- Anything else that notifies the monitor, such as an interrupt. -/
  | notify {s} : Reachable stages s → Reachable stages { s with asleep := false }

def hooksOf (stages : List Stage) : List Nat := stages.flatMap (·.hooks)

/-- If no hook ever takes another step, `goal` comes to hold, under any scheduler. -/
inductive Inevitably (goal : State → Prop) : State → Prop
  | now {s} : goal s → Inevitably goal s
  | later {s} : steps faults s ≠ [] → (∀ s' ∈ steps faults s, Inevitably goal s') →
    Inevitably goal s

end Curfew.Pool
