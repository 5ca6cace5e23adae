import Curfew.Lemmas.Examples
import Curfew.Lemmas.PoolExamples
import Curfew.Model.Waits

/-! # What does not hold, and so why the theorems have their hypotheses -/
namespace Curfew

/-- Each of these dialects has a run of the scenario that meets `goal`. -/
def InEach (dialects : List Dialect) (sc : Scenario) (goal : List Event → State → Prop) : Prop :=
  ∀ dialect ∈ dialects, ∃ log s, { sc with dialect }.system.Run log s ∧ goal log s

private theorem inEach {dialects sc goal} [∀ l s, Decidable (goal l s)] (choices : List Nat := [])
    (h : ∀ dialect ∈ dialects,
      { sc with dialect : Scenario }.system.reaches goal 200 choices []
        { sc with dialect }.system.init := by decide +kernel) : InEach dialects sc goal :=
  fun dialect mem => Scenario.finds _ _ choices (h dialect mem)

def jdks : List Dialect := [.jdk8u112, .jdk8u192, .jdk11, .jdk17, .jdk21, .jdk25]

/-- `closed-registry`: Outside `curfew`, a thread can add a hook after slot 0 was reached. -/
theorem hook_can_be_added_after_shutdown_begins :
    InEach (.android :: jdks) (program [[.remove 1, .start 2, .exit 0], [], [.add 1 0]])
      fun log _ => [.slot (.named 0) 0, .added 1 0].Sublist log :=
  inEach (List.replicate 10 0 ++ [1, 1])

/-- `join-survives-interrupt`: Without `join-retried`, an interrupt lets the sequence reach slot 2
while a hook is alive. -/
theorem interrupt_can_leave_a_hook_behind :
    InEach [.jdk8u112, .android] (program [[.add 1 0, .exit 0], [.interrupt 0]])
      fun log s => .slot (.named 0) 2 ∈ log ∧ (s.thread (.named 1)).alive :=
  inEach

/-- `started-hook` `accepted-hook-runs`: Before JDK 21, and on Android, a hook that was started by
hand can keep another from ever starting. -/
theorem hook_started_by_hand_can_lose_another :
    InEach [.jdk8u112, .jdk8u192, .jdk11, .jdk17, .android]
      (program [[.add 1 0, .add 2 0, .start 2, .exit 0], [], []])
      fun log s => .added 1 0 ∈ log ∧ s.shared.done ∧ (s.thread (.named 1)).pc = .unstarted :=
  inEach

/-- `slot-order`: In every JDK, an exit in a slot routine starts the slots again. -/
theorem exit_in_a_slot_restarts_the_slots :
    InEach jdks { program [[.slot 1 0 false, .exit 0]] with routines := [[.exit 1]] }
      fun log _ => log.filterMap Event.slotNumber = [0, 1, 0] :=
  inEach

def failedExit : Scenario := program [[.add 1 0, .start 1, .exit 0, .await 0 false], []] .android

/-- `exit-never-returns`: On Android an exit can return, and the process can then hang although it
follows an order of waiting. -/
theorem android_exit_can_return_and_hang : failedExit.Follows { listed := [.thread 1, .routines] } ∧
    ∃ log s, failedExit.system.Run log s ∧ .line (.named 0) .own 0 3 .alreadyStarted ∈ log ∧
      s.shared.begun ∧ s.shared.ended = none ∧ failedExit.system.next s = [] :=
  ⟨by decide +kernel, Scenario.finds _ _⟩

/-- `signal-exits` `uncaught-ends-one-thread`: On Android, TERM and an uncaught exception each kill
the process. -/
theorem android_dies_by_term_and_by_an_exception :
    InEach [.android] (program [[.signal .term, .await 0 false]])
      (fun _ s => s.shared.ended = some (.killed .term)) ∧
    InEach [.android] (program [[.throw]]) fun _ s => s.shared.ended = some (.killed .kill) :=
  ⟨inEach, inEach⟩

def exitInHook : Scenario := program [[.add 1 0, .exit 0], [.exit 1]]

/-- `later-exit-stalls`: An exit in a hook hangs the process. In this scenario no run ends, and
every run is short. -/
theorem exit_in_hook_hangs {log s} (run : exitInHook.system.Run log s) :
    s.shared.ended = none ∧ log.length < 20 :=
  System.hangs 20 (by decide +kernel) run

def oppositeLocks : Scenario := program [[.add 1 0, .add 2 0, .exit 0],
  [.lock 0 false, .set 0, .await 1 false, .lock 1 false],
  [.lock 1 false, .set 1, .await 0 false, .lock 0 false]]

/-- `hooks-joined`: Two hooks that take two monitors in opposite orders can hang the process. -/
theorem opposite_lock_orders_can_hang : ∃ log s, oppositeLocks.system.Run log s ∧
    s.shared.ended = none ∧ oppositeLocks.system.next s = [] ∧
    (s.thread (.named 1)).code = [.lock 1 false] ∧ (s.thread (.named 2)).code = [.lock 0 false] :=
  Scenario.finds _ _

def daemonStartsThread : Scenario :=
  { threads := [{ body := [.start 1] }, { body := [.start 2], daemon := true }, {}] }

/-- `natural-end`: Seeing no non-daemon thread and beginning are two steps, and a daemon can start
a non-daemon thread between them. -/
theorem natural_end_can_miss_a_late_thread : ∃ log s, daemonStartsThread.system.Run log s ∧
    s.nonDaemonAlive daemonStartsThread (.named 2) ∧
    ∃ next ∈ daemonStartsThread.system.next s, next.1 = .began .naturalEnd (.natural false) :=
  Scenario.finds _ _ [0, 0, 0, 0, 0, 1]

def finalizesItself : Scenario where
  threads := [{ body := [.finalizersOnExit true, .finalizer 0, .exit 0] }]
  routines := [[.finalizer 0]]

private def finalizing (n : Nat) : State where
  shared := { begun := true, done := true, finalizing := true, runner := some (.named 0), cause := .exit 0
              hookRegistry := .closed, fileRegistry := .closed, nextSlot := 10, finalizeOnExit := true
              finalizers := [(n, 0)], nextHidden := 1, nextObject := n + 1 }
  threads := [(.naturalEnd, { pc := .watch }), (.deadline, {}),
    (.named 0, { pc := .awaitFinalizers 0 (.exit 0), role := .own, written := 2 }),
    (.finalizer 0, { pc := .nextFinalizer, role := .finalizer, written := 1 })]

/-- `finalizers-on-exit`: A finalizer that makes itself a finalizer again follows an order of
waiting, yet can run for ever. -/
theorem self_finalizer_runs_for_ever : finalizesItself.Follows { listed := [.routines] } ∧
    ∀ bound, ∃ log s, finalizesItself.system.Run log s ∧ bound ≤ log.length := by
  suffices ∀ n, ∃ log, finalizesItself.system.Run log (finalizing (n + 1)) ∧ n ≤ log.length from
    ⟨by decide +kernel, fun n => (this n).imp fun _ h => ⟨_, h⟩⟩
  intro n
  induction n with
  | zero =>
    have ⟨log, _, run, eq⟩ := finalizesItself.finds fun _ s => s = finalizing 1
    exact ⟨log, eq ▸ run, Nat.zero_le _⟩
  | succ n ih =>
    obtain ⟨log, run, long⟩ := ih
    exact ⟨_, (((run.step (.head _)).step (.head _)).step (.head _)).step (.head _), by simp; omega⟩

/-- `hooks-concurrent`: Once a worker cannot be created, a hook that blocks can hold up another. -/
theorem Pool.pool_short_of_threads_holds_up_a_start :
    ∃ s, Reachable true twoStages s ∧ steps true s = [] ∧ s.unstarted = [1] :=
  finds true _ [1, 1]

end Curfew
