import Curfew.Lemmas.Examples

/-!
# No theorem is vacuous

For each theorem, a run that meets its hypotheses and in which the events that it speaks of happen.
-/
namespace Curfew

/-- Uses every part of the sequence. Hook 1 interrupts the thread that waits for it and tries to
add hook 3 again, which `main` removed. Hook 2 has a later stage. A slot routine switches finalizers
on. -/
def busy : Scenario where
  threads := [
    { body := [.finalizer 0, .slot 3 1 false, .deleteOnExit 0, .add 1 0, .add 2 1, .add 3 0,
        .remove 3, .exit 7] },
    { body := [.interrupt 0, .add 3 0] }, { body := [.mark] }, {}]
  routines := [[.mark], [.finalizersOnExit true]]

/-- `main` sends a signal and exits. -/
def race : Scenario := { threads := [{ body := [.signal .term, .exit 3] }] }

def halts : Scenario := { threads := [{ body := [.halt 3] }] }

def returns : Scenario := { threads := [{}], deadline := some 9 }

private theorem busy_ends : ∃ log s, (curfew busy).Run log s ∧
    s.shared.ended = some (.exit 7) ∧ log.all (!· matches .overrode _) ∧
    (.added 1 0 ∈ log ∧ .removed 1 ∉ log) ∧ .started 1 true ∈ log ∧
    .finalized 0 ∈ log ∧ s.shared.world.deleted ≠ [] ∧
    log.filterMap Event.slotNumber = List.range 10 :=
  System.example [] (by decide +kernel)

/-- A hook is added and one is removed, shutdown begins, and a later `add` is refused. -/
theorem closed_registry_witness : ∃ log s, (curfew busy).Run log s ∧
    [.added 3 0, .removed 3, .began (.named 0) (.exit 7),
      .line (.named 1) .own 0 2 .inProgress].Sublist log :=
  System.example [] (by decide +kernel)

theorem closed_registry_contents_witness : ∃ log s, (curfew busy).Run log s ∧
    s.shared.phase = .hooks ∧ s.shared.nextSlot < 2 ∧ s.shared.hooks = [(2, 1), (1, 0)] :=
  System.example [] (by decide +kernel)

/-- Two causes race: one runs the sequence and the other stalls. -/
theorem phases_forward_one_initiator_witness : ∃ log s, (curfew race).Run log s ∧
    (s.thread (.named 0)).pc = .sequence ∧ (s.thread (.helper 0)).pc = .stalled :=
  System.example [0, 0, 0, 0, 1] (by decide +kernel)

theorem phases_forward_witness : ∃ log s, (curfew busy).Run log s ∧ s.shared.phase = .hooks ∧
    ∃ next ∈ (curfew busy).next s, next.2.shared.phase = .finalizers :=
  System.example [] (by decide +kernel)

theorem sequence_runs_once_witness : ∃ log s, (curfew busy).Run log s ∧ .started 1 true ∈ log :=
  have ⟨log, s, run, _, _, _, started, _⟩ := busy_ends
  ⟨log, s, run, started⟩

theorem removed_hook_never_runs_witness : ∃ log s, (curfew busy).Run log s ∧ .removed 3 ∈ log ∧
    ∃ next ∈ (curfew busy).next s, next.1 = .started 1 true :=
  System.example [] (by decide +kernel)

theorem hook_stages_witness : ∃ log s, (curfew busy).Run log s ∧
    .added 1 0 ∈ log ∧ .added 2 1 ∈ log ∧ ∃ next ∈ (curfew busy).next s, next.1 = .started 2 true :=
  System.example [] (by decide +kernel)

/-- The hook interrupts the wait for it, which consumes the interrupt and goes on. -/
theorem hooks_joined_witness : ∃ log s, (curfew busy).Run log s ∧ .slot (.named 0) 2 ∈ log ∧
    Accepted log 1 0 ∧ .line (.named 1) .own 0 1 .ok ∈ log ∧ s.shared.interrupted = [] := by
  have ⟨log, s, run, passed, kept, consumed⟩ : ∃ log s, (curfew busy).Run log s ∧
      .slot (.named 0) 2 ∈ log ∧ (.added 1 0 ∈ log ∧ .removed 1 ∉ log) ∧
      .line (.named 1) .own 0 1 .ok ∈ log ∧ s.shared.interrupted = [] :=
    System.example [] (by decide +kernel)
  exact ⟨log, s, run, passed, accepted_of_mem kept, consumed⟩

theorem accepted_hook_runs_witness : ∃ log s, (curfew busy).Run log s ∧ s.shared.ended.isSome ∧
    (∀ e, .overrode e ∉ log) ∧ Accepted log 1 0 :=
  have ⟨log, s, run, ended, plain, kept, _⟩ := busy_ends
  ⟨log, s, run, by simp [ended], fun _ mem => by simpa using List.all_eq_true.1 plain _ mem,
    accepted_of_mem kept⟩

theorem files_deleted_witness :
    ∃ log s, (curfew busy).Run log s ∧ s.shared.world.deleted ≠ [] ∧ Accepted log 1 0 :=
  have ⟨log, s, run, _, _, kept, _, _, deleted, _⟩ := busy_ends
  ⟨log, s, run, deleted, accepted_of_mem kept⟩

theorem slot_order_witness :
    ∃ log s, (curfew busy).Run log s ∧ log.filterMap Event.slotNumber = List.range 10 :=
  have ⟨log, s, run, _, _, _, _, _, _, slots⟩ := busy_ends
  ⟨log, s, run, slots⟩

theorem finalizers_on_exit_witness : ∃ log s, (curfew busy).Run log s ∧ .finalized 0 ∈ log :=
  have ⟨log, s, run, _, _, _, _, finalized, _⟩ := busy_ends
  ⟨log, s, run, finalized⟩

theorem natural_end_witness : ∃ log s, (curfew returns).Run log s ∧
    ∃ next ∈ (curfew returns).next s, next.1 = .began .naturalEnd (.natural false) :=
  System.example [] (by decide +kernel)

theorem natural_end_without_daemons_witness : (∀ i, (returns.thread i).daemon = false) ∧
    ∃ log s, (curfew returns).Run log s ∧
      ∃ next ∈ (curfew returns).next s, next.1 = .began .naturalEnd (.natural false) :=
  ⟨fun | 0 | _ + 1 => rfl, natural_end_witness⟩

theorem exit_status_witness : ∃ log s, (curfew busy).Run log s ∧ s.shared.ended = some (.exit 7) :=
  have ⟨log, s, run, ended, _⟩ := busy_ends
  ⟨log, s, run, ended⟩

theorem exit_status_exceptions_witness : ∃ log s, (curfew halts).Run log s ∧
    ∃ next ∈ (curfew halts).next s, next.1 = .overrode (.exit 3) :=
  System.example [] (by decide +kernel)

theorem deadline_halts_witness : returns.deadline = some 9 ∧
    ∃ log s, (curfew returns).Run log s ∧ s.shared.phase ≠ .running ∧ s.shared.ended = none :=
  ⟨rfl, System.example [] (by decide +kernel)⟩

theorem progress_never_stuck_witness : busy.calm ∧
    ∃ log s, (curfew busy).Run log s ∧ s.shared.phase ≠ .running ∧ s.shared.ended = none :=
  ⟨by decide, System.example [] (by decide +kernel)⟩

theorem progress_bounded_witness : busy.FinalizersAcyclic :=
  ⟨id, fun | 0, _ | 1, _ | _ + 2, _ => by simp [Scenario.routine, busy]⟩

theorem progress_witness : busy.calm ∧ busy.FinalizersAcyclic ∧
    ∃ log s, (curfew busy).Run log s ∧ s.shared.phase ≠ .running :=
  have ⟨calm, log, s, run, begun, _⟩ := progress_never_stuck_witness
  ⟨calm, progress_bounded_witness, log, s, run, begun⟩

end Curfew
