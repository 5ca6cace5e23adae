import Curfew.Lemmas.GivingUp

/-! # Theorems about the registry of hooks, and the policies that guard it -/
namespace Curfew

variable {sc : Scenario} {log later : List Event} {s s' s'' : State} {e : Event} {t : Tid}
  {hook stage : Nat} {op : Op} {rest : List Op}

/-- `closed-registry`: With `entry-closes`, no hook is added or removed once shutdown has begun. -/
theorem registry_is_closed_once_begun (closes : sc.dialect.entryCloses) (begun : s.shared.begun)
    (next : (e, s') ∈ sc.system.next s) : e.changesRegistry = false := by
  obtain ⟨-, t, m, d, rfl, -⟩ := does_of_next next
  cases d <;> first
    | rfl
    | exact absurd ⟨closes, begun⟩ (of_decide_eq_true ‹Shared.takesHooks .. = _›).2

/-- `closed-registry`: The events hide no change. Until slot 1 takes its first step, the registry
holds exactly the hooks that they show as accepted. -/
theorem registry_holds_the_accepted_hooks (run : sc.system.Run log s) (early : .tookHooks ∉ log) :
    (hook, stage) ∈ s.shared.hooks ↔ Accepted log hook stage :=
  ⟨(hooks run).registry _ _, fun accepted =>
    ((registered_of_accepted run accepted).resolve_left (mt (closed_iff run).1 early)).2⟩

/-- `add-checks`: The registry holds no thread twice, not even in two stages. -/
theorem hook_is_registered_once (run : sc.system.Run log s) : (s.shared.hooks.map (·.1)).Nodup :=
  registered_once run

private theorem registered_iff (run : sc.system.Run log s)
    (open_ : s.shared.hookRegistry = .accepting) :
    s.shared.hooks.any (·.1 = hook) ↔ ∃ stage, Accepted log hook stage := by
  simp [← registry_holds_the_accepted_hooks run ((accepting_iff run).1 open_).2]

open Classical in
/-- `add-checks`: Past its security check, and with the registry in use, `add` is refused if the
registry is closed. Else it gives `running` for a live thread, else `duplicate` for one that is
accepted already, and else `ok`. -/
theorem add_checks_closed_then_running_then_duplicate (run : sc.system.Run log s)
    (at_ : (s.thread t).At true (.add hook stage) rest) (used : s.shared.hookRegistry ≠ .unused) :
    sc.Gives s t <|
      if s.shared.takesHooks sc.dialect = false then s.shared.hookRegistry.refusal
      else if (s.thread (.named hook)).countsAsRunning sc.dialect then .running
      else if ∃ stage, Accepted log hook stage then .duplicate
      else .ok := by
  simp only [Scenario.Gives, Scenario.movesOf, moves, at_.1, at_.2, attempt, Op.supported,
    Op.usesFiles, used, perform, Bool.true_eq_false, Bool.false_eq_true, false_and, and_false,
    if_false]
  split
  · exact ⟨_, rfl, rfl⟩
  next takes =>
    simp only [registered_iff run (of_decide_eq_true (Bool.of_not_eq_false takes)).1]
    repeat' split
    all_goals exact ⟨_, rfl, rfl⟩

/-- `closed-registry`: HotSpot's window. Without `entry-closes`, whether or not shutdown has begun,
an `add` that is past its security check succeeds exactly if the registry has its slot, slot 1 has
not taken its first step, and the hook is neither running nor accepted already. -/
theorem add_succeeds_exactly_until_slot_one (late : sc.dialect.entryCloses = false)
    (run : sc.system.Run log s) (at_ : (s.thread t).At true (.add hook stage) rest) :
    (∃ m ∈ sc.movesOf s t, m.event = .added hook stage) ↔
      (sc.dialect.reservedSlots ∨ .claimedSlotOne ∈ log) ∧ .tookHooks ∉ log ∧
      (s.thread (.named hook)).countsAsRunning sc.dialect = false ∧
      ¬ ∃ stage, Accepted log hook stage := by
  rw [← and_assoc, ← accepting_iff run]
  simp only [Scenario.movesOf, moves, at_.1, at_.2, attempt, Op.supported, Op.usesFiles,
    Op.usesHooks, perform, Shared.takesHooks, late, Bool.true_eq_false, Bool.false_eq_true,
    false_and, if_false]
  by_cases open_ : s.shared.hookRegistry = .accepting
  · rw [← registered_iff run open_]
    cases (s.thread (.named hook)).countsAsRunning sc.dialect <;>
      cases s.shared.hooks.any (·.1 = hook) <;> simp [open_]
  · simp only [open_, false_and, decide_false, if_true, iff_false]
    repeat' split
    all_goals simp

/-- `closed-registry`: The registry gets its slot only before shutdown begins. So the window opens
only in a program that had used `add` or `remove` by then. -/
theorem slot_one_is_claimed_only_before_shutdown (next : (.claimedSlotOne, s') ∈ sc.system.next s) :
    s.shared.begun = false := by
  obtain ⟨-, t, m, d, event, -⟩ := does_of_next next
  cases d <;> cases event
  assumption

/-- `closed-registry` `accepted-hook-runs`: A hook that gets in, however late, and is not removed
has started by the time that slot 1 is over, unless a hook started by hand ends that slot. It has
also finished if slot 1 has no reason to give up on it. -/
theorem hook_added_in_the_window_runs (run : sc.system.Run log s)
    (added : (.added hook stage, s') ∈ sc.system.next s) (path : sc.system.Path s' later s'')
    (kept : .removed hook ∉ later) (past : s''.shared.PastHooks) :
    (¬ sc.MayAbort (log ++ [.added hook stage] ++ later) s'' → s''.Started hook) ∧
    (sc.WaitsOut (log ++ [.added hook stage] ++ later) s'' hook → s''.Finished hook) :=
  have run := (run.step added).append path
  have settled := settled_past_hooks (n := stage) run past ⟨log, later, by simp, kept⟩
  ⟨settled.started run, settled.finished run⟩

/-- `policy`: Once an operation is denied, it is denied for good: whichever thread comes to it later
gets `denied` and changes nothing. -/
theorem denied_operation_is_refused_ever_after (denied : s.shared.world.denies op)
    (supported : op.supported sc.dialect) (path : sc.system.Path s later s')
    (at_ : (s'.thread t).At false op rest) : sc.movesOf s' t = [s'.answer t rest .denied] := by
  have still : s'.shared.world.denies op := by
    refine path_keeps (P := (·.shared.world.denies op)) path denied fun d old => ?_
    cases op <;> first | exact d.grows.2.2.1 old | exact d.grows.2.2.2 old | cases old
  simp only [Scenario.movesOf, moves, at_.1, at_.2, attempt, supported]
  cases op <;> first
    | (cases still; done)
    | (dsimp only [World.denies] at still
       simp [still, Op.refused, Op.usesHooks, Op.usesFiles, perform, State.answer,
         Thread.reply, Thread.goto])

end Curfew
