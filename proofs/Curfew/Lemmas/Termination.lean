import Curfew.Lemmas.Sequence
import Curfew.Lemmas.Weight

/-! # Every step lowers the weight -/
namespace Curfew

variable {sc : Scenario} (b : Bounds sc) {s s' : State} {t : Tid} {me : Thread} {m : Move}

private theorem weight_put (l : Threads) (t : Tid) (th : Thread) :
    (l.put t th).weight b + (l.get t).weight b = l.weight b + th.weight b := by
  induction l with
  | nil => simp [Threads.put, Threads.get, Threads.weight, Thread.weight, Pc.weight]
  | cons entry l ih =>
    simp only [Threads.put, Threads.get]
    split <;> simp only [Threads.weight, List.map_cons, List.sum_cons] at * <;> omega

/-- What a move adds by starting a thread. A named thread was paid for from the start. -/
private def launchWeight : Option (Tid × Thread) → Nat
  | none | some (.named _, _) => 0
  | some (_, th) => th.weight b

private theorem launch_paid {i th} (d : Does sc s t me m) (h : m.launch = some (.named i, th)) :
    th.weight b ≤ (s.thread (.named i)).weight b := by
  cases d <;> cases h <;> simp [Thread.weight, Pc.weight, *]

private theorem run_weight {block handler checked} :
    block + 10 ≤ (Pc.run checked).weight block handler := by
  cases checked <;> simp [Pc.weight]

private theorem op_weight {checked op code} (pc : me.pc = .run checked)
    (at_ : me.code = op :: code) :
    op.weight b.routine + codeWeight b.routine code + me.role.weight b + me.held.length + 10 ≤
      me.weight b ∧
      30 ≤ op.weight b.routine := by
  rw [Thread.weight, pc, at_]
  exact ⟨run_weight, by cases op <;> simp [Op.weight]⟩

private theorem slot_weight {n} (h : n < 10) :
    slotsWeight b n = slotsWeight b (n + 1) + (b.anyRoutine + 10) := by
  rw [slotsWeight, slotsWeight, ← Nat.succ_mul]
  congr 1
  omega

private theorem length_insert {α} [BEq α] [LawfulBEq α] (a : α) (l : List α) :
    (l.insert a).length ≤ l.length + 1 := by
  rw [List.length_insert]; split <;> omega

private theorem take_length {hooks : List (Nat × Nat)} {stage}
    (lowest : (hooks.map (·.2)).min? = some stage) :
    0 < (hooks.filter (·.2 = stage)).length ∧
      (hooks.filter (·.2 = stage)).length + (hooks.filter (·.2 ≠ stage)).length = hooks.length := by
  constructor
  · simpa using List.min?_mem lowest
  · simpa [List.countP_eq_length_filter] using (hooks.length_eq_countP_add_countP (·.2 = stage)).symm

private theorem known_weights : Role.weight b .own = b.anyRoutine + b.depth + 30 ∧
    Role.weight b .handler = 0 ∧ Role.weight b .slot = 0 ∧ Role.weight b .finalizer = 0 ∧
    Role.weight b .hidden = 0 ∧ codeWeight b.routine [] = 0 := by
  simp [Role.weight, codeWeight]

private theorem fixed_weights :
    Registry.weight .unused = 1 ∧ Registry.weight .accepting = 0 ∧ Registry.weight .closed = 0 ∧
    Registry.weight .broken = 0 ∧ Registry.weight .tooLate = 0 ∧
    (∀ threw, (Cause.natural threw).weight = 0) ∧ (∀ n, (Cause.signal n).weight = 0) ∧
    ∀ n, (Cause.processExit n).weight = 0 := by
  simp [Registry.weight, Cause.weight, Cause.isExit]

/-- Unfolds the weights on both sides and compares. -/
local macro "weigh" : tactic => `(tactic| (
  simp only [Shared.weight, Thread.weight, launchWeight, Pc.weight, Work.weight, known_weights,
    fixed_weights, List.length_cons, List.length_nil,
    List.length_append, List.length_map, List.map_cons, List.sum_cons, Option.isSome_some,
    Option.isSome_none, Bool.false_eq_true, if_true, if_false, *]
  omega))

private theorem lowers (d : Does sc s t me m) (going : s.shared.ended = none)
    (unfinished : me.pc = .sequence → s.shared.done = false)
    (once : ∀ c, me.pc = .takeMonitor c → s.shared.runner ≠ some t) :
    m.shared.weight b + m.me.weight b + launchWeight b m.launch <
      s.shared.weight b + me.weight b := by
  cases d
  case restart pc runs => exact absurd runs (once _ pc)
  case exitFails | finalize | done => have := unfinished ‹_›; clear once unfinished; weigh
  all_goals clear once unfinished
  case plain op _ _ _ _ _ _ _ held _ _ _ leaves _ =>
    have := op_weight b ‹_› ‹_›
    have : held.length ≤ me.held.length + 1 := by
      unfold Op.Leaves at leaves
      split at leaves
      · simp [leaves.2]
      · rcases leaves with rfl | ⟨-, rfl⟩ <;> simp
      · rw [leaves]; exact Nat.le_succ_of_le List.length_erase_le
      · simp [leaves]
    clear leaves
    generalize me.weight b = before at *
    weigh
  case unwind checked code pc holds either =>
    have := List.length_pos_iff.2 holds
    have : codeWeight b.routine code ≤ codeWeight b.routine me.code := by
      rcases either with rfl | ⟨rfl, some⟩
      · exact Nat.zero_le _
      obtain ⟨op, rest, code⟩ := List.exists_cons_of_ne_nil some
      exact code ▸ Nat.le_add_right_of_le (op_weight b pc code).2
    cases checked <;> simp only [Thread.weight, launchWeight, Pc.weight, pc, List.length_tail] <;> omega
  case add | start | join | halt | request | signal | kill =>
    have := op_weight b ‹_› ‹_›
    generalize me.weight b = before at *
    weigh
  case exit cause _ _ _ _ _ =>
    have := op_weight b ‹_› ‹_›
    have : cause.weight ≤ 10 := by unfold Cause.weight; split <;> omega
    generalize me.weight b = before at *
    weigh
  case exitReturns c _ _ _ _ exits =>
    have : c.weight = 10 := if_pos exits
    weigh
  case remove h _ _ _ _ =>
    have := op_weight b ‹_› ‹_›
    have := s.shared.hooks.length_filter_le (·.1 ≠ h)
    generalize me.weight b = before at *
    weigh
  case interrupt u _ _ _ =>
    have := op_weight b ‹_› ‹_›
    have := length_insert (Tid.named u) s.shared.interrupted
    generalize me.weight b = before at *
    weigh
  case deleteOnExit f _ _ _ _ =>
    have := op_weight b ‹_› ‹_›
    have := length_insert f s.shared.files
    generalize me.weight b = before at *
    weigh
  case finalizer =>
    have := (op_weight b ‹_› ‹_›).1
    rw [Op.weight] at this
    generalize me.weight b = before at *
    weigh
  case openHooks checked _ _ _ | leaveMain checked _ _ _ _ _ => cases checked <;> weigh
  case failHooks checked _ _ _ either => rcases either with rfl | rfl <;> cases checked <;> weigh
  case claimFiles checked _ _ _ either => rcases either with rfl | ⟨rfl, -⟩ <;> cases checked <;> weigh
  case throw checked _ _ _ _ =>
    have := b.depth_le me.origin
    cases checked <;> weigh
  case leave checked _ => cases checked <;> cases _role : me.role <;> dsimp only [Role.after] <;> weigh
  case handle routine _ => have := b.anyRoutine_le routine; weigh
  case nextFinalizer routine _ _ _ => have := b.routine_le routine; weigh
  case die either => rcases either with _ | _ <;> weigh
  case androidEnds either _ => rcases either with _ | _ <;> weigh
  case fail pc _ _ => simp only [Shared.weight, Thread.weight, launchWeight, Pc.weight, pc]; omega
  case lose either => rcases either with ⟨rfl, -⟩ | rfl <;> weigh
  case hookJoined either _ => rcases either with _ | _ <;> weigh
  case slot lt kind =>
    have := slot_weight b lt
    rcases kind with ⟨-, rfl⟩ | ⟨-, rfl⟩ | ⟨-, -, rfl⟩ <;> weigh
  case slotRoutine routine _ _ lt _ _ =>
    have := slot_weight b lt
    have := b.anyRoutine_le routine
    weigh
  case takeHooks lowest => have ⟨_, _⟩ := take_length lowest; weigh
  case skipHook mem _ =>
    have := List.length_erase_of_mem mem
    have := List.length_pos_of_mem mem
    weigh
  case startHook mem _ either =>
    have := List.length_erase_of_mem mem
    have := List.length_pos_of_mem mem
    rcases either with rfl | rfl <;> weigh
  case retryJoin | abandonJoin =>
    have := List.length_erase_of_mem ‹t ∈ _›
    have := List.length_pos_of_mem ‹t ∈ _›
    weigh
  all_goals weigh

theorem weight_lt {log e} (once : sc.NeverRestarts) (run : sc.system.Run log s)
    (next : (e, s') ∈ sc.system.next s) : s'.weight b < s.weight b := by
  obtain ⟨going, t, m, d, -, rfl⟩ := does_of_next next
  have lowers := lowers b d going (fun pc => ((roles run t).mover.sequence pc).2) (no_restart once run t)
  have own := weight_put b s.threads t m.me
  simp only [State.weight, State.after]
  rcases launch : m.launch with _ | ⟨u, th⟩
  · simp only [State.thread] at lowers ⊢; omega
  · have other := weight_put b (s.threads.put t m.me) u th
    cases u
    case named i =>
      have paid := launch_paid b d launch
      rw [Threads.get_put, if_neg fun h => d.alive.1 (by rw [← h]; exact (d.launch_named launch).1)]
        at other
      simp only [State.thread] at lowers paid ⊢; omega
    all_goals (simp only [launch, launchWeight, State.thread] at lowers ⊢; omega)

theorem length_le_weight {log} (once : sc.NeverRestarts) (run : sc.system.Run log s) :
    log.length + s.weight b ≤ sc.system.init.weight b := by
  induction run with
  | nil => simp
  | step run next ih =>
    have := weight_lt b once run next
    simp only [List.length_append, List.length_singleton]
    omega

end Curfew
