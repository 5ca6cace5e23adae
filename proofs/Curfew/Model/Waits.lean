import Curfew.Model.Vocabulary

/-! # The words that the theorems about progress use -/
namespace Curfew

/-- Whatever the scheduler does from here, fair or not, the process ends after finitely many
steps. -/
inductive System.MustEnd (sys : System) : State → Prop
  | ended {s} : s.shared.ended.isSome → MustEnd sys s
  | step {s} : sys.next s ≠ [] → (∀ e s', (e, s') ∈ sys.next s → MustEnd sys s') → MustEnd sys s

/-- The process has not ended, and no thread can move. -/
def System.Stuck (sys : System) (s : State) : Prop := s.shared.ended = none ∧ sys.next s = []

/-- The ways in which thread `th` waits for another. -/
inductive WaitsOn (sc : Scenario) (s : State) (th : Thread) : Tid → Prop
  | join {u} : th.pc = .joining u false → WaitsOn sc s th (.named u)
  | monitor {b m rest u} : th.At b (.lock m false) rest → m ∉ th.monitors →
    m ∈ (s.thread u).monitors → WaitsOn sc s th u
  | hook {h toStart toJoin} : th.pc = .sequence →
    s.shared.work = .awaitHook h toJoin ∨ s.shared.work = .host h toStart toJoin →
    WaitsOn sc s th (.named h)
  | finalizers {k c} : th.pc = .awaitFinalizers k c → WaitsOn sc s th (.finalizer k)
  | sequence {c u} : th.pc = .stalled ∨ th.pc = .takeMonitor c → s.shared.runner = some u →
    WaitsOn sc s th u
  | nonDaemon {u} : th.pc = .watch → s.nonDaemonAlive sc u → WaitsOn sc s th u

/-- Thread `t` waits for the live thread `u`. -/
def Scenario.WaitsFor (sc : Scenario) (s : State) (t u : Tid) : Prop :=
  WaitsOn sc s (s.thread t) u ∧ (s.thread u).alive

def State.AwaitsUnsetFlag (s : State) (t : Tid) : Prop :=
  ∃ b f rest, (s.thread t).At b (.await f false) rest ∧ f ∉ s.shared.world.flags

/-- What a thread can wait for. `routines` stands for every handler, slot routine and finalizer. -/
inductive Resource | thread (i : Nat) | monitor (m : Nat) | routines
  deriving DecidableEq

/-- An order of waiting. Whoever is or holds something listed may wait only for what is listed later.
Shutdown waits for nothing that is left out, so such a thread or monitor binds nobody.

The list must name every hook, and has the routines after the threads. A thread or routine that is
listed, or holds a listed monitor, keeps to these limits:

* It may `join` a thread or `lock` a monitor that is listed later than itself and all that it holds,
  and may lock again a monitor that it holds.
* It may `await` a flag that it has set, or that everyone who keeps to these limits sets before
  joining this thread. A hook cannot count on the latter.
* It may wait with a limit for anything, and never exits. -/
structure Order where
  listed : List Resource
  /-- The flags that a thread may await, since whoever joins it has set them first. -/
  needs : Nat → List Nat := fun _ => []

/-- The place in the list, from 1. It is 0 for what is left out. -/
def Order.rank (o : Order) (r : Resource) : Nat := if r ∈ o.listed then o.listed.idxOf r + 1 else 0

/-- The highest among `base` and the ranks of the monitors `held`. -/
def Order.level (o : Order) (base : Nat) (held : List Nat) : Nat :=
  held.foldr (fun m level => max (o.rank (.monitor m)) level) base

/-- Whether a thread at `level`, which knows the flags `set` to be set, may do an operation. -/
def Order.permits (o : Order) (level : Nat) (set held : List Nat) : Op → Bool
  | .add h _ => 0 < o.rank (.thread h) ∧ o.needs h = []
  | .await f false => level = 0 ∨ f ∈ set
  | .lock m false => level = 0 ∨ m ∈ held ∨ level < o.rank (.monitor m)
  | .join u false => level = 0 ∨ level < o.rank (.thread u) ∧ ∀ f ∈ o.needs u, f ∈ set
  | .exit _ | .processExit _ => level = 0
  | _ => true

/-- Whether it permits each operation of a block, whichever of its timed locks succeed. -/
def Order.allows (o : Order) (base : Nat) : (set held : List Nat) → List Op → Bool
  | _, _, [] => true
  | set, held, op :: rest =>
    o.permits (o.level base held) set held op && match op with
      | .set f => o.allows base (f :: set) held rest
      | .lock m timed => o.allows base set (m :: held) rest && (!timed || o.allows base set held rest)
      | .unlock m => o.allows base set (held.erase m) rest
      | _ => o.allows base set held rest

/-- The scenario's text keeps to the order. This can be decided. -/
abbrev Scenario.Follows (sc : Scenario) (o : Order) : Prop :=
  -- A handler runs on its thread, so routines come after every thread.
  0 < o.rank .routines ∧ (∀ r ∈ o.listed, (r matches .thread _) → o.rank r ≤ o.rank .routines) ∧
  (∀ routine ∈ sc.routines, o.allows (o.rank .routines) [] [] routine) ∧
  -- A thread is checked as one that holds monitors, and as one that is joined.
  (∀ i ∈ List.range sc.threads.length, o.allows 0 [] [] (sc.thread i).body ∧
    o.allows (o.rank (.thread i)) (o.needs i) [] (sc.thread i).body) ∧
  -- A kept `main` ends in an exit.
  (sc.keptMain → o.rank (.thread 0) = 0)

end Curfew
