import Curfew.Lemmas.LifeCycle

/-! # What holds of the shared state, given that only the runner takes the sequence's steps -/
namespace Curfew

variable {sc : Scenario} {s : State} {t : Tid} {me : Thread} {m : Move}

/-- The slot that the work belongs to, or 0 if there is none. -/
def Work.slot : Work → Nat
  | .idle => 0
  | .hooks .. | .host .. | .awaitHook .. => 1
  | .takeFiles | .delete _ => 2

theorem Work.slot_cases (w : Work) : w.slot ≤ 2 ∧ (w.slot = 0 → w = .idle) := by
  cases w <;> simp [Work.slot]

structure SlotsOk (d : Dialect) (sh : Shared) : Prop where
  bound : sh.nextSlot ≤ 10
  early : sh.begun = false → sh.nextSlot = 0 ∧ sh.done = false
  working : sh.work.slot ≠ 0 → sh.nextSlot = sh.work.slot + 1 ∧ sh.runner ≠ none ∧ sh.done = false
  done : sh.done → sh.nextSlot = 10 ∨ d.startedHookThrows
  finalizing : sh.finalizing → sh.done
  first : d.firstCauseWins → (sh.begun ↔ sh.runner ≠ none)

/-- What the thread that moves knows of the runner. -/
structure MoverOk (d : Dialect) (sh : Shared) (t : Tid) (me : Thread) : Prop where
  sequence : me.pc = .sequence → sh.runner = some t ∧ sh.done = false
  inSlot : ∀ c, me.pc = .enter c → me.role = .slot → sh.runner = some t ∧ sh.done = false
  queued : ∀ c, me.pc = .takeMonitor c → d.firstCauseWins = false ∧
    (sh.runner = some t → me.role = .slot ∧ sh.work = .idle ∧ sh.done = false)
  concludes : ∀ c, me.pc = .conclude c → sh.done ∧ (c.isNatural → sh.runner = some t)
  finalizer : me.role = .finalizer → sh.done

theorem SlotsOk.step (d : Does sc s t me m) (ok : SlotsOk sc.dialect s.shared)
    (mover : MoverOk sc.dialect s.shared t me) : SlotsOk sc.dialect m.shared := by
  obtain ⟨bound, early, working, done, finalizing, first⟩ := ok
  obtain ⟨sequence, -, queued, concludes, finalizer⟩ := mover
  cases d <;> first
    | exact ⟨bound, early, working, done, finalizing, first⟩
    | constructor <;> first | assumption | (dsimp only; grind only [Work.slot])

/-- A registry closes in its slot's first step, and is empty once that slot is over. -/
structure RegistriesOk (sh : Shared) : Prop where
  hooksOpen : sh.hookRegistry = .accepting →
    sh.done = false ∧ (sh.nextSlot < 2 ∨ sh.work = .hooks [] [])
  hooksLeft : sh.hooks ≠ [] → sh.hookRegistry = .accepting ∨ sh.work.slot = 1
  filesOpen : sh.fileRegistry = .accepting → sh.nextSlot < 3 ∨ sh.work = .takeFiles
  deleting : sh.work.slot = 2 → sh.work = .takeFiles ∨ sh.fileRegistry = .closed

theorem RegistriesOk.step (d : Does sc s t me m) (ok : RegistriesOk s.shared)
    (slots : SlotsOk sc.dialect s.shared) : RegistriesOk m.shared := by
  obtain ⟨hooksOpen, hooksLeft, filesOpen, deleting⟩ := ok
  obtain ⟨-, early, working, -, -, -⟩ := slots
  cases d <;> first
    | exact ⟨hooksOpen, hooksLeft, filesOpen, deleting⟩
    | constructor <;> first
      | assumption
      | (dsimp only; grind only [Work.slot, Registry.hasSlot, Shared.takesHooks,
          List.not_mem_nil])

end Curfew
