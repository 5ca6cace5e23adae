import Curfew.Lemmas.Hooks
import Curfew.Lemmas.NaturalEnd

/-! # Theorems about the sequence: its beginning, its slots, its files and its finalizers -/
namespace Curfew

variable {sc : Scenario} {log later : List Event} {s s' : State} {t : Tid} {checked : Bool}
  {rest : List Op}

/-- `phases-forward` `sequence-runs-once` `slot-order`: The sequence begins at most once, and only
the thread that began it runs a slot. -/
theorem sequence_begins_once_and_on_one_thread (run : sc.system.Run log s) :
    log.countP Event.isBegan ≤ 1 ∧ ∀ t n, .slot t n ∈ log → ∃ cause, .began t cause ∈ log :=
  ⟨by rw [began_count run]; split <;> omega, slot_runner run⟩

/-- `phases-forward`: Once shutdown has begun, passed its slots or come to its finalizers, it stays
so. -/
theorem phases_never_go_back (path : sc.system.Path s later s') :
    (s.shared.begun → s'.shared.begun) ∧ (s.shared.done → s'.shared.done) ∧
      (s.shared.finalizing → s'.shared.finalizing) :=
  ⟨(path_keeps (P := (·.shared.begun)) path · fun d => d.forward.2.1),
    (path_keeps (P := (·.shared.done)) path · fun d => d.forward.2.2.1),
    (path_keeps (P := (·.shared.finalizing)) path · fun d => d.forward.2.2.2.1)⟩

/-- `shutdown-visible`: With `first-cause-wins`, `shutting-down` is true, and `await-shutdown` can
return, exactly if some thread has begun the sequence. -/
theorem shutdown_is_visible_exactly_once_begun (first : sc.dialect.firstCauseWins)
    (run : sc.system.Run log s) :
    ((s.thread t).At checked .shuttingDown rest →
      sc.movesOf s t = [s.answer t rest (.bool (log.any Event.isBegan))]) ∧
    ((s.thread t).At checked .awaitShutdown rest →
      sc.movesOf s t = if log.any Event.isBegan then [s.answer t rest .ok] else []) := by
  have visible : log.any Event.isBegan = s.shared.begun := by
    have := began_count run
    have := (slots run).first first
    have := (slots run).early
    rw [Bool.eq_iff_iff, List.any_eq_true, ← List.countP_pos_iff]
    grind only
  constructor <;> intro at_ <;>
    simp [visible, Scenario.movesOf, moves, at_.1, at_.2, attempt, Op.supported, Op.refused,
      Op.usesHooks, Op.usesFiles, perform, State.answer, Thread.reply, Thread.goto]

/-- `natural-end`: A natural end begins only after a state in which no non-daemon thread was alive.
Looking and beginning are two steps, and a daemon may start a thread between them. -/
theorem natural_end_follows_a_state_with_only_daemons {mainThrew} (run : sc.system.Run log s)
    (next : (.began t (.natural mainThrew), s') ∈ sc.system.next s) :
    sc.system.Once log s fun earlier => ∀ u, earlier.nonDaemonAlive sc u = false :=
  natural_began run next

/-- `natural-end`: If no thread is a daemon, none is alive at the very step at which a natural end
begins. -/
theorem natural_end_without_daemons_finds_no_thread {mainThrew}
    (noDaemon : ∀ i, (sc.thread i).daemon = false) (run : sc.system.Run log s)
    (next : (.began t (.natural mainThrew), s') ∈ sc.system.next s) :
    ∀ i, (s.thread (.named i)).alive = false :=
  natural_began_alone noDaemon run next

/-- `slot-order`: With `first-cause-wins`, or if no routine exits, the slots reached so far are 0,
1, 2 and so on, in that order and each once. -/
theorem slots_are_reached_in_order_and_once (once : sc.NeverRestarts) (run : sc.system.Run log s) :
    ∃ n ≤ 10, log.filterMap Event.slotNumber = List.range n :=
  ⟨_, (slots run).bound, slots_in_log once run⟩

/-- `late-slot`: An occupied slot is `taken`. During shutdown a free one is granted only to a `late`
request, before the slots are over, and only above 0 and every slot reached so far. -/
theorem slot_is_granted_exactly_if_free_and_ahead {n routine late} (once : sc.NeverRestarts)
    (run : sc.system.Run log s) (at_ : (s.thread t).At checked (.slot n routine late) rest) :
    sc.Gives s t <|
      if s.shared.occupied n then .taken
      else if s.shared.begun = false ∨ late ∧ s.shared.done = false ∧
        0 < n ∧ ∀ reached ∈ log.filterMap Event.slotNumber, reached < n then .ok
      else .inProgress := by
  have ahead : (0 < n ∧ ∀ reached ∈ log.filterMap Event.slotNumber, reached < n) ↔
      s.shared.nextSlot - 1 < n := by
    simp only [slots_in_log once run, List.mem_range]
    exact ⟨fun h => by have := h.2 (s.shared.nextSlot - 1); omega, fun _ => ⟨by omega, by omega⟩⟩
  simp only [ahead]
  show sc.Gives s t (s.shared.claim n late)
  simp only [Scenario.Gives, Scenario.movesOf, moves, at_.1, at_.2, attempt, Op.supported,
    Op.refused, Op.usesHooks, Op.usesFiles, perform, reduceCtorEq, false_and, and_false, if_false]
  split
  next granted => exact ⟨_, rfl, granted ▸ rfl⟩
  · exact ⟨_, rfl, rfl⟩

/-- `files-deleted`: The files deleted so far are the first of those asked for, newest first. A file
that was asked for twice keeps its first place. -/
theorem files_are_deleted_newest_first (run : sc.system.Run log s) :
    log.filterMap Event.deletedFile <+: filesAskedFor log :=
  ⟨_, List.append_assoc .. ▸ (files_accounted run).1⟩

/-- `files-deleted`: Once the slots are over, every file that was asked for has been deleted.
Android's failed `exit` is excepted. -/
theorem every_file_asked_for_is_deleted_after_the_slots
    (total : sc.dialect.startedHookThrows = false) (run : sc.system.Run log s)
    (done : s.shared.done) :
    log.filterMap Event.deletedFile = filesAskedFor log := by
  have idle : s.shared.work = .idle := by
    have := (slots run).working
    have := s.shared.work.slot_cases
    grind only
  have closed : s.shared.fileRegistry ≠ .accepting := by
    have := (slots run).done done
    have := (registries run).filesOpen
    grind only
  have ⟨all, _, empty⟩ := files_accounted run
  simpa [idle, empty closed, Work.toDelete] using all

/-- `files-deleted`: A deletion comes after slot 1 is over, and leaves the file absent. -/
theorem deletion_follows_the_hooks_and_removes_the_file {file} (run : sc.system.Run log s)
    (next : (.deleted file, s') ∈ sc.system.next s) :
    s.shared.PastHooks ∧ file ∈ s'.shared.absent := by
  obtain ⟨-, t, m, d, event, rfl⟩ := does_of_next next
  have working := (slots run).working
  cases d <;> cases event
  rw [‹s.shared.work = _›] at working
  exact ⟨.inl (Nat.le_of_eq (working nofun).1.symm), List.mem_insert_self⟩

/-- `finalizers-on-exit`: An object's finalizer runs at most once, and only once the slots are
over. -/
theorem finalizer_runs_at_most_once_and_after_the_slots {object} (run : sc.system.Run log s) :
    log.count (.finalized object) ≤ 1 ∧
      ((.finalized object, s') ∈ sc.system.next s → s.shared.done) := by
  refine ⟨by have := finalized_count run object; split at this <;> omega, fun next => ?_⟩
  obtain ⟨-, t, m, d, event, -⟩ := does_of_next next
  have ok := roles run t
  cases d <;> cases event
  exact ok.done (.inl (ok.nextFinalizer (by rw [‹(s.thread t).pc = _›]; rfl)))

end Curfew
