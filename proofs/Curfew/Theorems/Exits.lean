import Curfew.Lemmas.Alone
import Curfew.Lemmas.Ends
import Curfew.Lemmas.Monitors

/-! # Theorems about exits, halts, signals and the status -/
namespace Curfew

variable {sc : Scenario} {log later : List Event} {s s' : State} {t u : Tid} {checked : Bool}
  {rest : List Op} {n : Int} {cause : Cause} {ending : End}

/-- `exit-never-returns`: A thread that has entered an exit stays alive, keeps its monitors, and
writes no more lines but those of slot routines. Android's failed `exit` is excepted. -/
theorem exiting_thread_stays_alive_and_never_returns (total : sc.dialect.startedHookThrows = false)
    (run : sc.system.Run log s) (exits : (s.thread t).pc.inExit)
    (path : sc.system.Path s later s') :
    (s'.thread t).alive ∧ (s.thread t).monitors ⊆ (s'.thread t).monitors ∧
      ∀ role routine step result, .line t role routine step result ∈ later → role = .slot :=
  exited_for_good total run exits path

/-- `later-exit-stalls`: While one thread runs the slots, an exit or a signal on another takes its
entry step and is then blocked. A second signal under its option is excepted. -/
theorem exit_during_the_slots_blocks (run : sc.system.Run log s) (runs : s.shared.runner = some u)
    (other : u ≠ t) (early : s.shared.done = false) (enters : (s.thread t).pc = .enter cause)
    (exit : cause.isNatural = false) (ordinary : ¬ (sc.secondSignalHalts ∧ cause.isSignal)) :
    ∃ m, sc.movesOf s t = [m] ∧ m.me.alive ∧ sc.movesOf (s.after t m) t = [] := by
  refine ⟨_, by simp only [Scenario.movesOf, moves, enters]; rfl, ?_⟩
  have mover := (roles run t).mover
  have := mover.inSlot _ enters
  have := mover.finalizer
  have := (slots run).first
  have := (slots run).finalizing
  fun_cases enter sc s t (s.thread t) cause <;> first
    | (exfalso; grind only)
    | simp +zetaDelta [Scenario.movesOf, State.after_thread, moves, Thread.goto, Thread.alive,
        takeMonitor, Shared.notice, runs, other]

/-- `halt-is-immediate`: Unless it is denied, `halt` ends the process with its own status. It needs
no step of another thread, and changes nothing else. -/
theorem halt_ends_the_process_by_itself (going : s.shared.ended = none)
    (at_ : (s.thread t).At checked (.halt n) rest) (allowed : s.shared.world.denyExit = false) :
    ∃ s', sc.Alone t s s' ∧ (∀ u ≠ t, s'.thread u = s.thread u) ∧
      s'.shared = { s.shared with ended := some (.of n) } :=
  Scenario.Reaches.step (goal := fun sh _ => sh = { s.shared with ended := some (.of n) }) going
    (by simp only [moves_at at_, perform, allowed]; rfl)
    fun _ shared me => by exact finishes (e := .of n) (shared ▸ going) (me ▸ rfl) (by rw [shared])

/-- `exit-status`: The process ends with the status of the cause that began the sequence, as a step
that overrode it asked, or with the failure status after a failure. -/
theorem end_is_the_first_cause_an_override_or_a_failure (run : sc.system.Run log s)
    (ended : s.shared.ended = some ending) :
    (∃ t cause, .began t cause ∈ log ∧ ending = .of cause.status) ∨ .overrode ending ∈ log ∨
      log.any Event.isFailure ∧ ending = sc.failureEnd := by
  rcases (asked run).2.1 ending ended with asked | failed
  · obtain ⟨e, mem, asks⟩ := List.mem_filterMap.1 asked
    cases e <;> cases asks
    · exact .inl ⟨_, _, mem, rfl⟩
    · exact .inr (.inl mem)
  · exact .inr (.inr failed)

/-- `exit-status` `failed-hook-status`: If nothing overrode the first cause, the status is the
failure status exactly when there was a failure, and otherwise that cause's. -/
theorem orderly_end_has_the_failure_status_or_the_first_cause (run : sc.system.Run log s)
    (ended : s.shared.ended = some ending) (orderly : log.any Event.isOverrode = false) :
    ∃ t cause, .began t cause ∈ log ∧
      ending = if log.any Event.isFailure then sc.failureEnd else .of cause.status := by
  have ⟨began, ends⟩ := plain_end run orderly
  have ⟨done, status⟩ := ends _ ended
  have ⟨t, began⟩ := began fun unclaimed => Bool.noConfusion (done.symm.trans unclaimed.2)
  exact ⟨t, _, began, failed_iff run ▸ status⟩

/-- `exit-status` `later-exit-stalls`: Only the steps that `Overrides` lists override the first
cause. -/
theorem only_listed_steps_override_the_first_cause (run : sc.system.Run log s)
    (next : (.overrode ending, s') ∈ sc.system.next s) :
    ∃ t, Overrides sc s.shared (s.thread t) ending :=
  overrode_cases run next

/-- `signal-exits`: Without `signals-kill`, HUP, INT and TERM start a hidden thread at the entry of
an exit with 128 plus their number, whatever is denied. -/
theorem signal_starts_an_exit_with_128_plus_its_number {signal}
    (caught : sc.dialect.signalsKill = false) (ends : signal ∈ [.hup, .int, .term])
    (at_ : (s.thread t).At checked (.signal signal) rest) :
    ∃ m k helper cause, sc.movesOf s t = [m] ∧ m.launch = some (.helper k, helper) ∧
      helper.pc = .enter cause ∧ cause.status = 128 + signal.number := by
  have ⟨quit, kill⟩ : signal ≠ .quit ∧ signal ≠ .kill := by grind
  simp only [moves_at at_, perform, quit, kill, caught, Bool.false_eq_true, or_self, if_false]
  exact ⟨_, _, _, _, rfl, rfl, rfl, rfl⟩

/-- `signal-exits`: Without `signals-kill`, the process dies by no signal but KILL. -/
theorem process_dies_by_no_signal_but_kill {signal} (caught : sc.dialect.signalsKill = false)
    (run : sc.system.Run log s) (ended : s.shared.ended = some (.killed signal)) :
    signal = .kill := by
  rcases end_is_the_first_cause_an_override_or_a_failure run ended with
    ⟨_, _, -, ⟨⟩⟩ | mem | ⟨-, ⟨⟩⟩
  have ⟨_, _, _, run, next⟩ := step_of_mem run mem
  have ⟨_, overrides⟩ := overrode_cases run next
  generalize killed : End.killed signal = ending at overrides
  cases overrides <;> cases killed <;> simp_all

/-- `second-signal-halts`: With this option, once one signal has taken its entry step, any later one
ends the process with its own status, and needs no step of another thread. -/
theorem second_signal_ends_the_process_by_itself {first second m} (option : sc.secondSignalHalts)
    (one : (s.thread t).pc = .enter (.signal first)) (entry : m ∈ sc.movesOf s t)
    (path : sc.system.Path (s.after t m) later s') (going : s'.shared.ended = none)
    (two : (s'.thread u).pc = .enter (.signal second)) :
    ∃ s'', sc.Alone u s' s'' ∧ s''.shared.ended = some (.of (128 + second)) := by
  have signalled : s'.shared.signalled := by
    refine path_keeps (P := (·.shared.signalled)) path ?_ fun d => d.forward.2.2.2.2.2
    simp only [Scenario.movesOf, moves, one, List.mem_singleton] at entry
    rw [State.after_shared, entry]
    fun_cases enter sc s t (s.thread t) (.signal first) <;> exact Bool.or_true _
  have ⟨s'', alone, _, ended⟩ : sc.Reaches u s' fun sh _ => sh.ended = some (.of (128 + second)) :=
    .step going
      (by simp only [Scenario.movesOf, moves, two, enter, option, signalled, Cause.isSignal,
        and_self, if_true]; rfl)
      fun _ shared me => by exact finishes (shared ▸ going) (me ▸ rfl) rfl
  exact ⟨s'', alone, ended⟩

/-- `deadline-halts`: With a deadline, from when shutdown begins until the process ends, one step
can always end it with the deadline's status. -/
theorem deadline_can_always_end_a_shutdown (deadline : sc.deadline = some n)
    (run : sc.system.Run log s) (begun : s.shared.begun) (going : s.shared.ended = none) :
    ∃ e s', (e, s') ∈ sc.system.next s ∧ s'.shared.ended = some (.of n) := by
  have ⟨m, can, ended⟩ : ∃ m ∈ sc.movesOf s .deadline, m.shared.ended = some (.of n) := by
    simp [Scenario.movesOf, moves, deadline_waits deadline run, begun]
  exact ⟨_, _, next_of_move going can, ended⟩

/-- `request-never-blocks`: `request-exit` can take its step in every state: the security check, or
one that returns. If it gives `ok`, shutdown has begun. If that was so before, it changes
nothing. -/
theorem request_exit_never_blocks (at_ : (s.thread t).At checked (.requestExit n) rest) :
    ∃ m, sc.movesOf s t = [m] ∧ (s.shared.begun → m.shared = s.shared ∧ m.launch = none) ∧
      (checked = false ∧ m.me.At true (.requestExit n) rest ∨
        ∃ result, m.me.pc = .write result false ∧ (result = .ok → m.shared.begun)) := by
  simp only [Scenario.movesOf, moves, at_.1, at_.2, attempt, Op.usesHooks, Op.usesFiles, perform,
    Bool.false_eq_true, false_and, if_false]
  repeat' split
  all_goals exact ⟨_, rfl, by simp_all [Thread.reply, Thread.goto, Thread.At]⟩

/-- `process-exit-runs-hooks`: With `first-cause-wins`, a `process-exit` that comes first begins the
sequence on its own thread, whatever is denied, and leaves the finalizer switch alone. -/
theorem process_exit_begins_the_sequence_unchecked (first : sc.dialect.firstCauseWins)
    (going : s.shared.ended = none) (early : s.shared.begun = false)
    (at_ : (s.thread t).At checked (.processExit n) rest) :
    ∃ s', sc.Alone t s s' ∧ (∀ u ≠ t, s'.thread u = s.thread u) ∧ (s'.thread t).pc = .sequence ∧
      s'.shared = { s.shared with begun := true, runner := some t, cause := .processExit n } := by
  refine Scenario.Reaches.step (goal := fun sh th => th.pc = _ ∧ sh = _) going (moves_at at_)
    fun mid shared me => .step (shared ▸ going) ?_ (me := (mid.thread t).goto .sequence)
      (shared := { s.shared with begun := true, runner := some t, cause := .processExit n })
      (event := .began t (.processExit n)) fun _ shared me => .now ⟨me ▸ rfl, shared⟩
  simp [Scenario.movesOf, moves, me, Thread.goto, enter, Cause.isSignal, first, shared, early,
    Shared.notice, Cause.nonzero]

/-- `process-exit-runs-hooks`: A `main` that is kept goes from its last operation to the entry of
`process-exit 0`, and from a `throw` to that of `process-exit 101`. -/
theorem kept_main_ends_in_a_process_exit (threw : Bool) (kept : sc.keptMain)
    (going : s.shared.ended = none) (own : (s.thread (.named 0)).role = .own)
    (pc : (s.thread (.named 0)).pc = .run checked)
    (code : (s.thread (.named 0)).code = if threw then .throw :: rest else []) :
    ∃ s', sc.Alone (.named 0) s s' ∧ (∀ u ≠ .named 0, s'.thread u = s.thread u) ∧
      (s'.thread (.named 0)).pc = .enter (.processExit (if threw then 101 else 0)) :=
  leaves (goal := fun _ th => th.pc = .enter (.processExit (if threw then 101 else 0)))
    threw going pc code
    fun _ _ me => .now (by simp [me, afterBlock_own own, kept, Thread.goto])

end Curfew
