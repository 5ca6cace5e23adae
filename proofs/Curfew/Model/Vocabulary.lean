import Curfew.Model.Run

/-! # The words that the theorems use -/
namespace Curfew

def Event.isBegan : Event → Bool | .began .. => true | _ => false

def Event.changesRegistry : Event → Bool | .added .. | .removed _ => true | _ => false

def Event.starts (t : Nat) : Event → Bool | .started u _ => u = t | _ => false

def Event.slotNumber : Event → Option Nat | .slot _ n => some n | _ => none

def Phase.rank : Phase → Nat | .running => 0 | .hooks => 1 | .finalizers => 2

/-- No step adds or removes a hook once shutdown has begun. -/
def System.ClosedRegistry (sys : System) : Prop :=
  ∀ log s, sys.Run log s →
    log.Pairwise fun earlier later => earlier.isBegan → ¬ later.changesRegistry

/-- An `add` of `hook` at `stage` succeeded, and no `remove` of it has succeeded since. -/
def Accepted (log : List Event) (hook stage : Nat) : Prop :=
  ∃ before after, log = before ++ .added hook stage :: after ∧ .removed hook ∉ after

def State.Finished (s : State) (t : Nat) : Prop := (s.thread (.named t)).pc = .dead

/-- The run passed through a state of which `P` held. -/
def System.Once (sys : System) (log : List Event) (s : State) (P : State → Prop) : Prop :=
  ∃ before mid after, log = before ++ after ∧ sys.Run before mid ∧ P mid ∧ sys.Path mid after s

/-- The ways in which thread `th` can ask for an end other than the first cause's. -/
inductive Overrides (sc : Scenario) (sh : Shared) (th : Thread) : End → Prop
  | halt {b n code} : th.pc = .run b → th.code = .halt n :: code → Overrides sc sh th (.of n)
  | kill {b code} : th.pc = .run b → th.code = .signal .kill :: code → Overrides sc sh th .killed
  | inSlot {c} : th.pc = .enter c → th.role = .sequence → Overrides sc sh th (.of c.status)
  | inFinalizer {c} : th.pc = .enter c → th.role = .finalizer → Overrides sc sh th (.of c.status)
  | nonzeroWhileFinalizing {c} : th.pc = .enter c → sh.phase = .finalizers → c.nonzero →
    Overrides sc sh th (.of c.status)
  | secondSignal {c} : th.pc = .enter c → sc.secondSignalHalts → c.isSignal → sh.signalled →
    Overrides sc sh th (.of c.status)
  | deadline {n} : th.pc = .deadline n → sh.phase ≠ .running → Overrides sc sh th (.of n)

/-- The operation can neither block nor exit, once shutdown has begun. It may throw or halt. -/
def Op.calm : Op → Bool
  | .join _ | .await _ | .lock _ | .exit _ | .processExit _ => false
  | _ => true

def Op.addsCalmHook (sc : Scenario) : Op → Bool
  | .add h _ => (sc.thread h).body.all Op.calm
  | _ => true

/-- No routine (handler, slot or finalizer) blocks or exits, nor does any thread that an `add`
names. Other threads may do anything. -/
def Scenario.calm (sc : Scenario) : Bool :=
  sc.routines.all (·.all fun op => op.calm && op.addsCalmHook sc) &&
  sc.threads.all (·.body.all (·.addsCalmHook sc))

/-- No routine makes itself a finalizer, directly or through other routines. -/
def Scenario.FinalizersAcyclic (sc : Scenario) : Prop :=
  ∃ rank : Nat → Nat, ∀ r r', .finalizer r' ∈ sc.routine r → rank r' < rank r

/-- Whatever the scheduler does from here, fair or not, the process ends after finitely many
steps. -/
inductive System.MustEnd (sys : System) : State → Prop
  | ended {s} : s.shared.ended.isSome → MustEnd sys s
  | step {s} : sys.next s ≠ [] → (∀ e s', (e, s') ∈ sys.next s → MustEnd sys s') → MustEnd sys s

end Curfew
