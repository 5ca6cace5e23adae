import Curfew.Lemmas.Roles

/-! # The order of slots, and finalizers -/
namespace Curfew

variable {sc : Scenario} {s : State} {t : Tid} {me : Thread} {m : Move} {log : List Event}

def Work.inHooks : Work → Bool
  | .hooks .. | .host .. | .awaitHook .. => true
  | _ => false

structure SlotsOk (sh : Shared) : Prop where
  bound : sh.nextSlot ≤ 10
  running : sh.phase = .running → sh.nextSlot = 0 ∧ sh.work = .idle
  finalizers : sh.phase = .finalizers → sh.nextSlot = 10
  inHooks : sh.work.inHooks → sh.nextSlot = 2
  inFiles : sh.work.inHooks = false → sh.work ≠ .idle → sh.nextSlot = 3
  taken : 2 ≤ sh.nextSlot → sh.work.inHooks = false → sh.hooks = []
  deleted : sh.world.deleted ≠ [] → 3 ≤ sh.nextSlot

private theorem step_ok (d : Does sc s t me m) (ok : SlotsOk s.shared)
    (sequence : me.pc = .sequence → s.shared.phase ≠ .running)
    (finalizer : me.role = .finalizer → s.shared.phase = .finalizers) : SlotsOk m.shared := by
  obtain ⟨_, _, _, _, _, _, _⟩ := ok
  cases d <;> constructor <;> first | assumption | (dsimp only; grind [Work.inHooks])

theorem slots (run : (curfew sc).Run log s) : SlotsOk s.shared := by
  apply run_induction (P := fun _ s => SlotsOk s.shared) run
  · constructor <;> simp [Work.inHooks]
  · exact fun run d ih => step_ok d ih (begun_of_sequence run) (roles run _).finalizer

theorem slots_in_log (run : (curfew sc).Run log s) :
    log.filterMap Event.slotNumber = List.range s.shared.nextSlot := by
  apply run_induction run (P := fun log s => log.filterMap _ = List.range s.shared.nextSlot) rfl
  intro log s t m _ d ih
  rw [List.filterMap_append, ih, State.after_shared]
  cases d <;> first | exact List.append_nil _ | exact List.range_succ.symm

theorem slot_lt {n} (run : (curfew sc).Run log s) (h : .slot t n ∈ log) : n < s.shared.nextSlot :=
  List.mem_range.1 (slots_in_log run ▸ List.mem_filterMap.2 ⟨_, h, rfl⟩)

theorem finalized_count (run : (curfew sc).Run log s) (object : Nat) :
    log.count (.finalized object) + s.shared.finalizers.countP (·.1 = object) ≤
      if object < s.shared.nextObject then 1 else 0 := by
  apply run_induction run (by simp)
  intro log s t m _ d ih
  rw [List.count_append, State.after_shared]
  cases d <;> first | exact ih | grind

theorem finalized_late {object} (run : (curfew sc).Run log s) :
    .finalized object ∈ log → s.shared.phase = .finalizers := by
  apply run_induction run (by simp)
  intro log s t m run d ih
  have : m.event = .finalized object → (s.thread t).pc = .nextFinalizer := by
    cases d <;> intro h <;> cases h; assumption
  have := d.phase
  have := d.began
  have := (roles run t).nextFinalizer
  have := (roles run t).finalizer
  grind

end Curfew
