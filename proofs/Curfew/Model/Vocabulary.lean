import Curfew.Model.Run

/-! # The words that the theorems use -/
namespace Curfew

def Event.isBegan : Event → Bool | .began .. => true | _ => false

def Event.isOverrode : Event → Bool | .overrode _ => true | _ => false

def Event.changesRegistry : Event → Bool | .added .. | .removed _ => true | _ => false

def Event.starts (t : Nat) : Event → Bool | .started u _ => u = t | _ => false

def Event.isFailure : Event → Bool | .hookFailed _ | .gaveUp .stageLimit _ => true | _ => false

def Event.slotNumber : Event → Option Nat | .slot _ n => some n | _ => none

def Event.listedFile : Event → Option Nat | .listed f => some f | _ => none

def Event.deletedFile : Event → Option Nat | .deleted f => some f | _ => none

/-- The files asked for, newest first. One that was asked for twice keeps its first place. -/
def filesAskedFor (log : List Event) : List Nat :=
  (log.filterMap Event.listedFile).foldl (fun files f => files.insert f) []

/-- An `add` of `hook` at `stage` succeeded, and no `remove` of it has succeeded since. -/
def Accepted (log : List Event) (hook stage : Nat) : Prop :=
  ∃ before after, log = before ++ .added hook stage :: after ∧ .removed hook ∉ after

/-- Slot 1 went on without `hook`. -/
def GivenUp (log : List Event) (reason : Reason) (hook : Nat) : Prop :=
  ∃ hooks, .gaveUp reason hooks ∈ log ∧ hook ∈ hooks

def State.Started (s : State) (t : Nat) : Prop := (s.thread (.named t)).pc ≠ .unstarted

def State.Finished (s : State) (t : Nat) : Prop := (s.thread (.named t)).pc = .dead

/-- The thread has started, and shutdown did not start it. -/
def State.StartedByHand (s : State) (log : List Event) (t : Nat) : Prop :=
  s.Started t ∧ .started t true ∉ log

/-- A hook was started by hand, in a dialect in which that ends slot 1. -/
def Scenario.MayAbort (sc : Scenario) (log : List Event) (s : State) : Prop :=
  (sc.dialect.startedHookAborts ∨ sc.dialect.startedHookThrows) ∧
    ∃ hook stage, Accepted log hook stage ∧ s.StartedByHand log hook

/-- What must be so for slot 1 to give up on `hook` for this reason. -/
def Reason.Applies (sc : Scenario) (log : List Event) (s : State) (hook : Nat) : Reason → Prop
  | .startedByHand => sc.MayAbort log s
  | .interrupt => s.Started hook ∧ sc.dialect.joinRetried = false
  | .stageLimit => s.Started hook ∧ ∃ stage ∈ s.shared.world.limitedStages, Accepted log hook stage

/-- Slot 1 has no reason to give up on `hook`. In `curfew`, `jdk21` and `jdk25` that only asks that
its stage have no limit. -/
def Scenario.WaitsOut (sc : Scenario) (log : List Event) (s : State) (hook : Nat) : Prop :=
  ¬ sc.MayAbort log s ∧ sc.dialect.joinRetried ∧
    ∀ stage ∈ s.shared.world.limitedStages, ¬ Accepted log hook stage

/-- The thread is inside an exit, and not in a slot routine. -/
def Pc.inExit : Pc → Bool
  | .enter c => !c.isNatural
  | .stalled | .takeMonitor _ | .sequence | .awaitFinalizers .. | .conclude _ | .finish _ => true
  | _ => false

/-- The sequence has reached slot 2, or is over. -/
def Shared.PastHooks (sh : Shared) : Prop := 3 ≤ sh.nextSlot ∨ sh.done

/-- The run passed through a state of which `P` held. -/
def System.Once (sys : System) (log : List Event) (s : State) (P : State → Prop) : Prop :=
  ∃ before mid after, log = before ++ after ∧ sys.Run before mid ∧ P mid ∧ sys.Path mid after s

/-- The ways in which thread `th` can ask for an end other than the first cause's. -/
inductive Overrides (sc : Scenario) (sh : Shared) (th : Thread) : End → Prop
  | halt {b n code} : th.pc = .run b → th.code = .halt n :: code → Overrides sc sh th (.of n)
  | kill {b signal code} : th.pc = .run b → th.code = .signal signal :: code →
    signal = .kill ∨ sc.dialect.signalsKill → Overrides sc sh th (.killed signal)
  | inSlot {c} : th.pc = .enter c ∨ th.pc = .takeMonitor c → th.role = .slot →
    Overrides sc sh th (.of c.status)
  | inFinalizer {c} : th.pc = .enter c → th.role = .finalizer → Overrides sc sh th (.of c.status)
  | nonzeroWhileFinalizing {c} : th.pc = .enter c → sh.finalizing → c.nonzero →
    Overrides sc sh th (.of c.status)
  | secondSignal {c} : th.pc = .enter c → sc.secondSignalHalts → c.isSignal → sh.signalled →
    Overrides sc sh th (.of c.status)
  | deadline {n} : th.pc = .deadline n → sh.begun → Overrides sc sh th (.of n)
  | afterSlots {c} : sc.dialect.firstCauseWins = false → th.pc = .enter c ∨ th.pc = .takeMonitor c →
    sh.done → Overrides sc sh th (.of c.status)
  | uncaught : sc.dialect.uncaughtKills → th.pc = .findHandler [] → Overrides sc sh th (.killed .kill)
  | bareNaturalEnd {threw} : sc.dialect.bareNaturalEnd → th.pc = .watch →
    Overrides sc sh th (.of (Cause.natural threw).status)

def Op.exits : Op → Bool | .exit _ | .processExit _ => true | _ => false

/-- Whether a policy refuses the operation. -/
def World.denies (w : World) : Op → Bool
  | .exit _ | .halt _ | .finalizersOnExit _ | .requestExit _ => w.denyExit
  | .add .. | .remove _ | .limitStage _ => w.denyHooks
  | _ => false

/-- The slots cannot start again: the dialect never does that, or no routine exits. -/
def Scenario.NeverRestarts (sc : Scenario) : Prop :=
  sc.dialect.firstCauseWins ∨ ∀ r, ∀ op ∈ sc.routine r, op.exits = false

/-- No routine makes itself a finalizer, directly or through other routines. -/
def Scenario.FinalizersAcyclic (sc : Scenario) : Prop :=
  ∃ rank : Nat → Nat, ∀ r r', .finalizer r' ∈ sc.routine r → rank r' < rank r

/-- The handler of the first level that has one: the thread, its groups from the innermost, the default. -/
def Scenario.handlerFor (sc : Scenario) (s : State) (i : Nat) : Option Nat :=
  (sc.handlerLevels i (s.thread (.named i))).findSome? (s.shared.world.handlers.lookup ·)

/-- Every move of thread `t` in state `s`. Each is a step of the system, unless it has ended. -/
def Scenario.movesOf (sc : Scenario) (s : State) (t : Tid) : List Move := moves sc s t (s.thread t)

/-- The thread is about to do `op`, which `rest` follows. `checked` is past the security check. -/
abbrev Thread.At (th : Thread) (checked : Bool) (op : Op) (rest : List Op) : Prop :=
  th.pc = .run checked ∧ th.code = op :: rest

/-- The move in which the operation before `rest` gives `result` and changes nothing. -/
def State.answer (s : State) (t : Tid) (rest : List Op) (result : Result) : Move :=
  { shared := s.shared, me := { (s.thread t).reply result with code := rest } }

/-- The thread's one move ends its operation with `result`. -/
def Scenario.Gives (sc : Scenario) (s : State) (t : Tid) (result : Result) : Prop :=
  ∃ m, sc.movesOf s t = [m] ∧ m.me.pc = .write result false

/-- `sc.Alone t s s'`: thread `t`, with no choice on the way and no other thread moving, gets from
`s` to `s'`. -/
inductive Scenario.Alone (sc : Scenario) (t : Tid) : State → State → Prop
  | stay {s} : Alone sc t s s
  | step {s m s'} : s.shared.ended = none → sc.movesOf s t = [m] → Alone sc t (s.after t m) s' →
    Alone sc t s s'

end Curfew
