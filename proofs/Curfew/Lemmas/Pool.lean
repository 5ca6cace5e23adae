import Curfew.Model.Pool

/-! # The pool's books are right, its runner misses no notification, and its own steps run out -/
namespace Curfew.Pool

variable {faults : Bool} {all : List Stage} {s s' : State} {hook : Nat} {carrier : Carrier}

def Limited (all : List Stage) : Prop := ∃ stage ∈ all, stage.limited

/-- What holds of one hook. `later` counts it in the stages that have not begun. -/
def Booked (all : List Stage) (h later unstarted started alive awaited : Nat) : Prop :=
  awaited ≤ alive ∧ alive ≤ started ∧ started ≤ 1 ∧ later + unstarted + awaited ≤ 1 ∧
    (h ∈ hooksOf all → 0 < later + unstarted ∨ started = 1 ∧ (alive = awaited ∨ Limited all))

structure Books (all : List Stage) (s : State) : Prop where
  each : ∀ h, Booked all h ((hooksOf s.stages).count h) (s.unstarted.count h) (s.started.count h)
    (s.alive.count h) (s.awaited.count h)
  running : s.running = s.awaited.length
  workers : s.newWorkers = if s.spareWorker then 1 else 0

private theorem Books.take (ok : Books all s) (mem : hook ∈ s.unstarted) :
    Books all (s.take hook carrier) := by
  obtain ⟨each, running, workers⟩ := ok
  have := List.count_pos_iff.2 mem
  have := @List.count_pos_iff _ _ _ hook s.alive
  have := @List.count_pos_iff _ _ _ hook s.started
  unfold State.take State.admit
  refine ⟨fun h => ?_, by grind, by grind⟩
  have := each h
  clear each running workers
  by_cases hook ∈ s.started <;> by_cases hook ∈ s.alive <;> by_cases hook = h <;>
    simp_all [Booked, List.count_erase] <;> grind

private theorem ensure_cases (mem : s' ∈ ensureSpareWorker faults s) :
    s' = s ∧ (s.spareWorker ∨ faults) ∨
      s.spareWorker = false ∧ s' = { s with spareWorker := true, newWorkers := s.newWorkers + 1 } := by
  grind [ensureSpareWorker]

private theorem take_frame (mem : hook ∈ s.unstarted) : let s' := s.take hook carrier
    s'.stages = s.stages ∧ s'.limited = s.limited ∧ s'.runner = s.runner ∧
    s'.freeWorkers = s.freeWorkers ∧ s'.unstarted.length + 1 = s.unstarted.length ∧
    (∀ h ∈ s.alive, h ∈ s'.alive) ∧ (hook ∉ s.started → hook ∈ s'.alive) ∧
    (s'.asleep → s.asleep ∧ s'.unstarted ≠ []) := by
  have := List.length_pos_of_mem mem
  by_cases old : hook ∈ s.started <;>
    simp +contextual [State.take, State.admit, old, List.length_erase_of_mem mem] <;> omega

/-- What `start_next` does, where some hook is unstarted. -/
private structure Took (faults : Bool) (s : State) (own : Option Nat) (s' : State) : Prop where
  stages : s'.stages = s.stages
  limited : s'.limited = s.limited
  runner : s'.runner = s.runner
  free : s'.freeWorkers = s.freeWorkers
  fewer : s'.unstarted.length < s.unstarted.length
  alive : ∀ h, h ∈ s.alive ∨ own = some h → h ∈ s'.alive
  asleep : s'.asleep → s.asleep ∧ s'.unstarted ≠ [] ∧ s'.spareWorker
  spare : s'.unstarted ≠ [] → s'.spareWorker ∨ faults

private theorem startNext_cases {left own} (ok : Books all s) (length : s.unstarted.length = left)
    (mem : (own, s') ∈ startNext faults carrier left s) :
    Books all s' ∧ (s.unstarted = [] ∧ own = none ∧ s' = s ∨ Took faults s own s') := by
  induction left generalizing s with
  | zero => simp_all [startNext]
  | succ left ih =>
    obtain ⟨hook, picked, mem⟩ := List.mem_flatMap.1 mem
    have books := ok.take (carrier := carrier) picked
    have frame := take_frame (carrier := carrier) picked
    dsimp only at mem frame
    generalize s.take hook carrier = taken at *
    split at mem
    · obtain ⟨books, ⟨_, rfl, rfl⟩ | ⟨_, _, _, _, _, _, _, _⟩⟩ := ih books (by omega) mem <;>
        clear ih mem <;> exact ⟨books, .inr (by constructor <;> grind)⟩
    clear ih
    split at mem
    · cases List.mem_singleton.1 mem
      have : s'.unstarted = [] := List.length_eq_zero_iff.1 (by omega)
      exact ⟨books, .inr (by constructor <;> grind)⟩
    · obtain ⟨_, ensured, ⟨⟩⟩ := List.mem_map.1 mem
      clear mem
      have := books.workers
      rcases ensure_cases ensured with ⟨rfl, _⟩ | ⟨_, rfl⟩ <;> clear ensured <;>
        exact ⟨⟨books.each, books.running, by grind⟩, .inr (by constructor <;> grind)⟩

def Runner.Fits (faults : Bool) (all : List Stage) (s : State) : Runner → Prop
  | .nextStage => s.unstarted = [] ∧ s.running = 0 ∧ ¬ s.asleep
  | .works => faults ∧ ¬ s.asleep
  | .runs hook => faults ∧ ¬ s.asleep ∧ hook ∈ s.alive
  | .awaitsStarts => s.asleep → s.unstarted ≠ [] ∧ s.spareWorker
  | .joins => s.unstarted = [] ∧ (s.asleep → s.running ≠ 0)
  | .givesUp => s.unstarted = [] ∧ ¬ s.asleep ∧ Limited all
  | .done => s.unstarted = [] ∧ s.running = 0 ∧ s.stages = []

structure Control (faults : Bool) (all : List Stage) (s : State) : Prop where
  runner : s.runner.Fits faults all s
  spare : s.unstarted ≠ [] → s.spareWorker ∨ faults
  limits : s.limited ∨ Limited s.stages → Limited all

def Runner.weight (anyUnstarted : Bool) : Runner → Nat
  | .awaitsStarts => if anyUnstarted then 10 else 8
  | .works => 9
  | .joins => 6
  | .givesUp => 4
  | .nextStage => 2
  | .runs _ | .done => 0

def State.weight (s : State) : Nat :=
  20 * (s.stages.length + (hooksOf s.stages).length + s.unstarted.length) + s.newWorkers +
    s.freeWorkers.length + s.runner.weight (s.unstarted ≠ []) + if s.asleep then 0 else 1

private theorem Runner.weight_le (r : Runner) (b) : r.weight b ≤ 10 := by
  cases r <;> cases b <;> simp [Runner.weight]

private def Sound (faults : Bool) (all : List Stage) (s s' : State) : Prop :=
  Books all s' ∧ Control faults all s' ∧ s'.weight < s.weight

private theorem Took.control {own} (took : Took faults s own s') {before : State}
    (ok : Control faults all before)
    (same : s = { before with
      newWorkers := s.newWorkers, spareWorker := s.spareWorker, freeWorkers := s.freeWorkers }) :
    Control faults all s' := by
  rw [same] at took
  obtain ⟨stages, limited, runner, -, fewer, alive, asleep, spare⟩ := took
  refine ⟨?_, spare, stages ▸ limited ▸ ok.limits⟩
  have fits := ok.runner
  have : before.unstarted ≠ [] := List.ne_nil_of_length_pos (Nat.zero_lt_of_lt fewer)
  clear same
  rw [runner]
  dsimp only at *
  generalize before.runner = r at fits
  cases r <;> dsimp only [Runner.Fits] at * <;> grind

private theorem Took.weight {own} (took : Took faults s own s') (books : Books all s') (r : Runner) :
    { s' with runner := r }.weight < s.weight := by
  have := took.fewer
  have := r.weight_le (s'.unstarted ≠ [])
  have : s'.newWorkers ≤ 1 := by rw [books.workers]; split <;> omega
  simp only [State.weight, took.stages, took.free]
  split <;> omega

private theorem worker_sound (books : Books all s) (ok : Control faults all s)
    (mem : s' ∈ workerSteps faults s) : Sound faults all s s' := by
  have work {carrier newWorkers spareWorker freeWorkers} :
      let mid := { s with newWorkers, spareWorker, freeWorkers }
      newWorkers = (if spareWorker then 1 else 0) → mid.weight < s.weight →
      s' ∈ (startNext faults carrier s.unstarted.length mid).map (·.2) → Sound faults all s s' := by
    intro mid workers lighter mem
    obtain ⟨⟨own, s'⟩, next, rfl⟩ := List.mem_map.1 mem
    obtain ⟨books, ⟨none, -, rfl⟩ | took⟩ :=
      startNext_cases (s := mid) ⟨books.each, books.running, workers⟩ rfl next
    · have none : s.unstarted = [] := none
      refine ⟨books, ⟨?_, (absurd none ·), ok.limits⟩, lighter⟩
      have fits := ok.runner
      show s.runner.Fits faults all mid
      generalize s.runner = r at fits
      cases r <;> first | exact fits | exact fun h => absurd none (fits h).1
    · exact ⟨books, took.control ok rfl, Nat.lt_trans (took.weight books s'.runner) lighter⟩
  have workers := books.workers
  rcases List.mem_append.1 mem with mem | mem
  · split at mem
    · cases mem
    · refine work (by split at workers <;> simp <;> omega) ?_ mem
      simp only [State.weight]; omega
  · obtain ⟨last, free, mem⟩ := List.mem_flatMap.1 mem
    refine work workers ?_ mem
    have := List.length_pos_of_mem free
    simp only [State.weight, List.length_erase_of_mem free]; omega

private theorem runner_sound (books : Books all s) (ok : Control faults all s)
    (mem : s' ∈ runnerSteps faults s) : Sound faults all s s' := by
  have ⟨each, running, workers⟩ := books
  obtain ⟨fits, spare, limits⟩ := ok
  unfold runnerSteps at mem
  split at mem <;> rename_i runner <;> simp only [runner, Runner.Fits] at fits
  · split at mem <;> rename_i stages
    · cases List.mem_singleton.1 mem
      exact ⟨⟨each, running, workers⟩, ⟨⟨fits.1, fits.2.1, stages⟩, spare, limits⟩,
        by simp [State.weight, Runner.weight, runner]⟩
    · obtain ⟨mid, ensured, rfl⟩ := List.mem_map.1 mem
      clear mem
      rename_i stage rest
      have weight (b) := Runner.weight_le (if mid.spareWorker then .awaitsStarts else .works) b
      have := weight (mid.unstarted ≠ [])
      rcases ensure_cases ensured with ⟨rfl, _⟩ | ⟨_, rfl⟩ <;> clear ensured weight <;>
        refine ⟨⟨fun h => by simpa [stages, hooksOf, fits.1, Booked, Nat.add_comm] using each h,
          running, by grind⟩, ⟨by dsimp only at *; grind [Runner.Fits], by grind,
          fun h => limits (.inr (by simpa [stages, Limited] using h))⟩, ?_⟩ <;>
        simp only [State.weight, stages, hooksOf, List.flatMap_cons, List.length_append,
          List.length_cons] at this ⊢ <;> omega
  · obtain ⟨⟨own, s'⟩, next, rfl⟩ := List.mem_map.1 mem
    obtain ⟨books, ⟨none, rfl, rfl⟩ | took⟩ := startNext_cases books rfl next
    · exact ⟨⟨each, running, workers⟩, ⟨(absurd · fits.2), spare, limits⟩,
        by simp [State.weight, Runner.weight, runner, none]⟩
    · refine ⟨⟨books.each, books.running, books.workers⟩,
        ⟨?_, took.spare, took.stages ▸ took.limited ▸ limits⟩, took.weight books _⟩
      have awake : ¬ s'.asleep := fun h => fits.2 (took.asleep h).1
      cases own
      · exact (absurd · awake)
      · exact ⟨fits.1, awake, took.alive _ (.inr rfl)⟩
  iterate 2
    · repeat' split at mem
      all_goals first | cases List.mem_singleton.1 mem | cases mem
      all_goals
        refine ⟨⟨each, running, workers⟩, ⟨?_, spare, limits⟩, ?_⟩ <;> clear each mem books workers
        · simp only [runner, Runner.Fits]; grind [State.allEnded]
        · simp only [State.weight, Runner.weight, runner]; grind
  · cases List.mem_singleton.1 mem
    refine ⟨⟨fun h => ?_, rfl, workers⟩, ⟨⟨fits.1, rfl, fits.2.1⟩, spare, limits⟩,
      by simp [State.weight, Runner.weight, runner]⟩
    have := each h
    simp only [Booked, List.count_nil] at this ⊢
    grind
  all_goals cases mem

private theorem step_sound (books : Books all s) (ok : Control faults all s)
    (mem : s' ∈ steps faults s) : Sound faults all s s' :=
  (List.mem_append.1 mem).elim (runner_sound books ok) (worker_sound books ok)

theorem Reachable.sound (distinct : (hooksOf all).Nodup) (reached : Reachable faults all s) :
    Books all s ∧ Control faults all s := by
  induction reached with
  | init =>
    refine ⟨⟨fun h => ?_, rfl, rfl⟩, by simp [Runner.Fits], by simp, by simp⟩
    simpa [Booked] using List.nodup_iff_count.1 distinct h
  | step _ mem ih => exact (step_sound ih.1 ih.2 mem).imp_right And.left
  | @startByHand s hook _ new ih =>
    obtain ⟨⟨each, running, workers⟩, fits, spare, limits⟩ := ih
    refine ⟨⟨fun h => ?_, running, workers⟩, ?_, spare, limits⟩
    · have := each h
      have := List.count_eq_zero.2 new
      simp only [Booked, State.admit, List.count_cons] at *
      clear each fits spare limits workers
      grind
    · show s.runner.Fits faults all _
      generalize s.runner = r at fits
      cases r <;> first | exact fits | exact ⟨fits.1, fits.2.1, .tail _ fits.2.2⟩
  | @free s hook _ ih =>
    obtain ⟨⟨each, running, workers⟩, fits, spare, limits⟩ := ih
    refine ⟨⟨each, running, workers⟩, ?_, spare, limits⟩
    show s.runner.Fits faults all _
    generalize s.runner = r at fits
    cases r <;> exact fits
  | @die s hook _ alive ih =>
    obtain ⟨⟨each, running, workers⟩, fits, spare, limits⟩ := ih
    refine ⟨⟨fun h => ?_, ?_, workers⟩, ?_, spare, limits⟩
    · have := each h
      simp only [Booked, State.die, List.count_erase] at this ⊢
      clear each fits spare limits workers
      grind
    · simp only [State.die, List.length_erase, running]
    · clear each spare limits workers running
      simp only [State.die]
      generalize s.runner = r at fits
      cases r <;> simp only [Runner.Fits] at fits <;> grind [Runner.Fits]
  | @notify s _ ih =>
    obtain ⟨⟨each, running, workers⟩, fits, spare, limits⟩ := ih
    refine ⟨⟨each, running, workers⟩, ?_, spare, limits⟩
    show s.runner.Fits faults all _
    clear each spare limits workers running
    generalize s.runner = r at fits
    cases r <;> simp_all [Runner.Fits]

private theorem ensure_ne_nil : ensureSpareWorker faults s ≠ [] := by
  unfold ensureSpareWorker; split <;> simp

private theorem startNext_ne_nil {left} (length : s.unstarted.length = left) :
    startNext faults carrier left s ≠ [] := by
  induction left generalizing s with
  | zero => simp [startNext]
  | succ left ih =>
    obtain ⟨hook, mem⟩ := List.exists_mem_of_length_eq_add_one length
    intro none
    have := List.flatMap_eq_nil_iff.1 none hook mem
    have fewer := (take_frame (carrier := carrier) mem).2.2.2.2.1
    dsimp only at this
    split at this
    · exact ih (by omega) this
    · split at this <;> simp [ensure_ne_nil] at this

/-- What it means that the pool has no step left. -/
theorem at_rest (books : Books all s) (ok : Control faults all s) (rest : steps faults s = []) :
    s.spareWorker = false ∧ (s.runner = .done ∨ (∃ hook ∈ s.alive, s.runner = .runs hook) ∨
      s.runner = .joins ∧ s.limited = false ∧ s.awaited ≠ []) := by
  obtain ⟨runner, worker⟩ := List.append_eq_nil_iff.1 rest
  have noSpare : s.spareWorker = false := Bool.eq_false_iff.2 fun spare => by
    have := (List.append_eq_nil_iff.1 worker).1
    rw [if_neg (by simp [books.workers, spare])] at this
    exact startNext_ne_nil rfl (List.map_eq_nil_iff.1 this)
  refine ⟨noSpare, ?_⟩
  have fits := ok.runner
  have := books.running
  unfold runnerSteps at runner
  clear rest worker
  split at runner <;> rename_i at_ <;> simp only [at_, Runner.Fits] at fits
  · split at runner <;> simp [ensure_ne_nil] at runner
  · exact absurd (List.map_eq_nil_iff.1 runner) (startNext_ne_nil rfl)
  all_goals grind

theorem comes_to_rest {goal : State → Prop} (distinct : (hooksOf all).Nodup)
    (reached : Reachable faults all s)
    (rest : ∀ s, Reachable faults all s → steps faults s = [] → goal s) :
    Inevitably faults goal s := by
  induction weight : s.weight using Nat.strongRecOn generalizing s with | _ n ih
  by_cases none : steps faults s = []
  · exact .now (rest s reached none)
  · have ⟨books, ok⟩ := reached.sound distinct
    exact .later none fun s' mem =>
      ih _ (weight ▸ (step_sound books ok mem).2.2) (reached.step mem) rfl

end Curfew.Pool
