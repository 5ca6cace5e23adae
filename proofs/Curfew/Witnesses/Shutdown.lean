import Curfew.Lemmas.Examples
import Curfew.Theorems.Exits
import Curfew.Theorems.Hooks
import Curfew.Theorems.Registry
import Curfew.Theorems.Sequence
import Curfew.Theorems.Threads
import Curfew.Witnesses.Hypotheses

/-! # Runs that meet the hypotheses of the theorems, and in which what they speak of happens -/
namespace Curfew

/-- Uses every part of the sequence. Hook 1 interrupts the thread that waits for it and tries to
add hook 3 again, which `main` removed. Hook 2 has a later stage. A slot routine switches finalizers
on. -/
def busy : Scenario where
  threads := [
    { body := [.finalizer 0, .slot 3 1 false, .deleteOnExit 0, .deleteOnExit 1, .add 1 0, .add 2 1,
        .add 3 0, .remove 3, .exit 7] },
    { body := [.interrupt 0, .add 3 0] }, { body := [.mark] }, {}]
  routines := [[.mark], [.finalizersOnExit true]]

/-- One run of `busy` to its end, which serves most of the theorems. -/
private structure Busy (log : List Event) (s : State) : Prop where
  run : busy.system.Run log s
  ended : s.shared.ended = some (.exit 7)
  done : s.shared.done
  orderly : log.any Event.isOverrode = false
  accepted : Accepted log 1 0
  waits : busy.WaitsOut log s 1
  startsSecondStage : .started 2 true ∈ log
  deletes : .deleted 0 ∈ log

private theorem waits_out {sc : Scenario} {log s hook}
    (unlimited : s.shared.world.limitedStages = [])
    (dialect : ¬ (sc.dialect.startedHookAborts ∨ sc.dialect.startedHookThrows) ∧
      sc.dialect.joinRetried := by decide) : sc.WaitsOut log s hook :=
  ⟨fun aborts => dialect.1 aborts.1, dialect.2, by simp [unlimited]⟩

private theorem busy_ends : ∃ log s, Busy log s :=
  have ⟨log, s, run, ⟨ended, done, orderly, unlimited⟩, kept, starts, deletes, _⟩ :=
    busy.finds fun log s =>
    (s.shared.ended = some (.exit 7) ∧ s.shared.done ∧ log.any Event.isOverrode = false ∧
      s.shared.world.limitedStages = []) ∧
    (.added 1 0 ∈ log ∧ .removed 1 ∉ log) ∧ .started 2 true ∈ log ∧ .deleted 0 ∈ log ∧
    .finalized 0 ∈ log ∧ .removed 3 ∈ log ∧ .line (.named 1) .own 0 2 .inProgress ∈ log
  ⟨log, s, run, ended, done, orderly, accepted_of_mem kept, waits_out unlimited, starts, deletes⟩

private theorem busy_runs : ¬ ∀ {sc : Scenario} {log s}, sc.system.Run log s → False := fun meet =>
  have ⟨_, _, busy⟩ := busy_ends
  meet busy.run

/-! ## The registry -/

def addsLate (dialect : Dialect) : Scenario :=
  { program [[.remove 1, .slot 0 0 false, .exit 0], []] dialect with routines := [[.add 1 0]] }

witness registry_is_closed_once_begun := fun meet =>
  have ⟨_, _, _, begun, _, _, next, _⟩ := (addsLate .curfew).finds fun _ s =>
    s.shared.begun ∧ s.main.At true (.add 1 0) [] ∧ ∃ next ∈ (addsLate .curfew).system.next s, True
  meet (sc := addsLate .curfew) rfl begun next

witness registry_holds_the_accepted_hooks := fun meet =>
  have ⟨_, _, run, early, _⟩ := (program [[.add 1 0], []]).finds fun log s =>
    .tookHooks ∉ log ∧ s.shared.hooks = [(1, 0)]
  meet run early

witness hook_is_registered_once := busy_runs

witness add_checks_closed_then_running_then_duplicate := fun meet =>
  have ⟨_, _, run, at_, used⟩ := (program [[.add 1 0, .add 1 1], []]).finds fun _ s =>
    s.main.At true (.add 1 1) [] ∧ s.shared.hookRegistry ≠ .unused
  meet run at_ used

private theorem in_the_window : ∃ log s, (addsLate .jdk25).system.Run log s ∧ s.shared.begun ∧
    s.main.At true (.add 1 0) [] ∧ .claimedSlotOne ∈ log ∧
    ∃ next ∈ (addsLate .jdk25).system.next s, next.1 = .added 1 0 ∧
      (addsLate .jdk25).system.reaches
        (fun later s => .removed 1 ∉ later ∧ s.shared.done) 50 [] [] next.2 :=
  Scenario.finds _ _

witness add_succeeds_exactly_until_slot_one := fun meet =>
  have ⟨_, _, run, _, at_, _⟩ := in_the_window
  meet rfl run at_

witness slot_one_is_claimed_only_before_shutdown := fun meet =>
  have ⟨_, _, run, _, _, claimed, _⟩ := in_the_window
  have ⟨_, _, _, _, next⟩ := step_of_mem run claimed
  meet next

witness hook_added_in_the_window_runs := fun meet =>
  have ⟨_, _, run, _, _, _, ⟨_, _⟩, next, rfl, onwards⟩ := in_the_window
  have ⟨_, _, path, kept, done⟩ := System.reaches_sound .nil onwards
  meet run next path kept (.inr done)

witness denied_operation_is_refused_ever_after := fun meet =>
  have ⟨_, _, _, denied, at_⟩ := (program [[.denyExit, .halt 1]]).finds fun _ s =>
    s.shared.world.denies (.halt 1) ∧ s.main.At false (.halt 1) []
  meet (sc := program [[.denyExit, .halt 1]]) denied rfl .nil at_

/-! ## The hooks -/

witness thread_starts_at_most_once := busy_runs

witness shutdown_starts_only_accepted_hooks := fun meet =>
  have ⟨_, _, busy⟩ := busy_ends
  have ⟨_, _, _, run, next⟩ := step_of_mem busy.run busy.startsSecondStage
  meet run next

witness lower_stages_are_over_when_a_hook_starts := shutdown_starts_only_accepted_hooks_witness

witness hooks_can_start_in_any_order_without_waiting := fun meet =>
  have ⟨_, _, _, going, runner, fed, work, one, two⟩ :=
    (program [[.add 1 0, .add 2 0, .exit 0], [], []]).finds fun _ s =>
      s.shared.ended = none ∧ s.main.pc = .sequence ∧ s.main.starved = false ∧
      s.shared.work = .hooks [2, 1] [] ∧
      (s.thread (.named 1)).pc = .unstarted ∧ (s.thread (.named 2)).pc = .unstarted
  meet (order := [1, 2]) going runner fed work (by decide) (by simp [State.Started, one, two])

def outOfTime : Scenario := program [[.limitStage 0, .add 1 0, .exit 0], [.await 0 false]]

private theorem out_of_time : ∃ log s, outOfTime.system.Run log s ∧ .gaveUp .stageLimit [1] ∈ log ∧
    s.shared.ended = some (.exit 1) ∧ log.any Event.isOverrode = false :=
  Scenario.finds _ _

witness slot_one_gives_up_only_for_a_reason := fun meet =>
  have ⟨_, _, run, given, _⟩ := out_of_time
  meet run ⟨_, given, .head _⟩

witness accepted_hook_has_started_after_slot_one := fun meet =>
  have ⟨_, _, busy⟩ := busy_ends
  meet busy.run (.inr busy.done) busy.accepted busy.waits.1

witness accepted_hook_has_finished_after_slot_one := fun meet =>
  have ⟨_, _, busy⟩ := busy_ends
  meet busy.run (.inr busy.done) busy.accepted busy.waits

witness accepted_hook_has_finished_at_an_orderly_end := fun meet =>
  have ⟨_, _, busy⟩ := busy_ends
  meet busy.run (busy.ended ▸ rfl) busy.orderly busy.accepted busy.waits

def hookExits : Scenario := program [[.add 1 0, .exit 0], [.exit 1]]

private theorem hook_exits : ∃ log s, hookExits.system.Run log s ∧
    (s.thread (.named 1)).pc = .enter (.exit 1) ∧ (.added 1 0 ∈ log ∧ .removed 1 ∉ log) ∧
    s.shared.world.limitedStages = [] ∧ s.shared.runner = some (.named 0) ∧ s.shared.done = false :=
  Scenario.finds _ _

witness exit_in_a_hook_keeps_slot_one_from_ending := fun meet =>
  have ⟨_, _, run, exits, kept, unlimited, _⟩ := hook_exits
  meet (hook := 1) (stage := 0) rfl run (exits ▸ rfl) .nil (by simpa using accepted_of_mem kept)
    (waits_out unlimited)

witness join_in_a_limited_stage_never_blocks := fun meet =>
  have ⟨_, _, _, runner, work, limited⟩ := outOfTime.finds fun _ s =>
    s.main.pc = .sequence ∧ s.shared.work = .awaitHook 1 [] ∧
    s.shared.stage ∈ s.shared.world.limitedStages
  meet runner work limited

witness hook_fails_only_by_throwing := fun meet =>
  have ⟨_, _, run, failed⟩ := Scenario.finds
    { program [[.add 1 0, .exit 0], [.throw]] with hookFailureStatus := some 3 }
    fun log _ => .hookFailed 1 ∈ log
  have ⟨_, _, _, run, next⟩ := step_of_mem run failed
  meet run next

/-! ## The sequence -/

witness sequence_begins_once_and_on_one_thread := busy_runs

witness phases_never_go_back := fun meet => busy_runs meet

witness shutdown_is_visible_exactly_once_begun := fun meet =>
  have ⟨_, _, run, _⟩ := (program [[.requestExit 0, .shuttingDown]]).finds fun _ s =>
    s.shared.begun ∧ s.main.At false .shuttingDown []
  meet rfl run

private theorem ends_naturally :
    ∃ log s s', (program [[]]).system.Run log s ∧
      (.began .naturalEnd (.natural false), s') ∈ (program [[]]).system.next s :=
  have ⟨_, _, run, began⟩ := (program [[]]).finds fun log _ =>
    .began .naturalEnd (.natural false) ∈ log
  step_of_mem run began

witness natural_end_follows_a_state_with_only_daemons := fun meet =>
  have ⟨_, _, _, run, next⟩ := ends_naturally
  meet run next

witness natural_end_without_daemons_finds_no_thread := fun meet =>
  have ⟨_, _, _, run, next⟩ := ends_naturally
  meet (sc := program [[]]) (fun | 0 | _ + 1 => rfl) run next

witness slots_are_reached_in_order_and_once := fun meet =>
  have ⟨_, _, busy⟩ := busy_ends
  meet (.inl rfl) busy.run

witness slot_is_granted_exactly_if_free_and_ahead := fun meet =>
  have ⟨_, _, run, at_⟩ := (program [[.add 1 0, .exit 0], [.slot 5 0 true]]).finds fun _ s =>
    (s.thread (.named 1)).At false (.slot 5 0 true) []
  meet (.inl rfl) run at_

witness files_are_deleted_newest_first := busy_runs

witness every_file_asked_for_is_deleted_after_the_slots := fun meet =>
  have ⟨_, _, busy⟩ := busy_ends
  meet rfl busy.run busy.done

witness deletion_follows_the_hooks_and_removes_the_file := fun meet =>
  have ⟨_, _, busy⟩ := busy_ends
  have ⟨_, _, _, run, next⟩ := step_of_mem busy.run busy.deletes
  meet run next

witness finalizer_runs_at_most_once_and_after_the_slots := busy_runs

/-! ## Exits, halts and signals -/

witness exiting_thread_stays_alive_and_never_returns := fun meet =>
  have ⟨_, _, run, exits, _⟩ := hook_exits
  meet (t := .named 1) rfl run (exits ▸ rfl) .nil

witness exit_during_the_slots_blocks := fun meet =>
  have ⟨_, _, run, exits, _, _, runs, early⟩ := hook_exits
  meet run runs (by decide) early exits rfl (by decide)

/-- The first state of a scenario whose `main` does just this. -/
private abbrev about (op : Op) : State := (program [[op], []]).system.init

private theorem main_at (op : Op) : (about op).main.At false op [] := ⟨rfl, rfl⟩

witness halt_ends_the_process_by_itself := fun meet => meet rfl (main_at (.halt 3)) rfl

witness end_is_the_first_cause_an_override_or_a_failure := fun meet =>
  have ⟨_, _, busy⟩ := busy_ends
  meet busy.run busy.ended

witness orderly_end_has_the_failure_status_or_the_first_cause := fun meet =>
  have ⟨_, _, run, _, ended, orderly⟩ := out_of_time
  meet run ended orderly

private theorem killed : ∃ log s, (program [[.signal .kill, .await 0 false]]).system.Run log s ∧
    s.shared.ended = some (.killed .kill) ∧ .overrode (.killed .kill) ∈ log :=
  Scenario.finds _ _

witness only_listed_steps_override_the_first_cause := fun meet =>
  have ⟨_, _, run, _, overrode⟩ := killed
  have ⟨_, _, _, run, next⟩ := step_of_mem run overrode
  meet run next

witness signal_starts_an_exit_with_128_plus_its_number := fun meet =>
  meet (sc := program [[.signal .term], []]) rfl (by decide) (main_at (.signal .term))

witness process_dies_by_no_signal_but_kill := fun meet =>
  have ⟨_, _, run, ended, _⟩ := killed
  meet rfl run ended

def twoSignals : Scenario :=
  { program [[.signal .term, .signal .int, .await 0 false]] with secondSignalHalts := true }

witness second_signal_ends_the_process_by_itself := fun meet =>
  have ⟨_, _, _, one, _, entry, going, two⟩ := twoSignals.finds fun _ s =>
    (s.thread (.helper 0)).pc = .enter (.signal 15) ∧ ∃ m ∈ twoSignals.movesOf s (.helper 0),
      (s.after (.helper 0) m).shared.ended = none ∧
      ((s.after (.helper 0) m).thread (.helper 1)).pc = .enter (.signal 2)
  meet (sc := twoSignals) rfl one entry .nil going two

witness deadline_can_always_end_a_shutdown := fun meet =>
  have ⟨_, _, run, begun, going⟩ :=
    Scenario.finds { program [[]] with deadline := some 9 } fun _ s =>
    s.shared.begun ∧ s.shared.ended = none
  meet rfl run begun going

witness request_exit_never_blocks := fun meet => meet (main_at (.requestExit 3))

witness process_exit_begins_the_sequence_unchecked := fun meet =>
  meet (sc := program [[.processExit 3], []]) rfl rfl rfl (main_at (.processExit 3))

witness kept_main_ends_in_a_process_exit := fun meet =>
  let kept := { program [[.throw]] with keptMain := true }
  meet (sc := kept) (s := kept.system.init) (rest := []) true rfl rfl rfl rfl rfl

/-! ## Threads -/

witness join_of_a_thread_not_alive_returns_at_once := fun meet => meet (main_at (.join 1 false)) rfl

witness waiting_join_ends_exactly_by_death_or_interrupt := fun meet =>
  have ⟨_, _, _, waits⟩ := (program [[.start 1, .join 1 false], []]).finds fun _ s =>
    s.main.pc = .joining 1 false
  meet waits

/-- It has no hypotheses, so this shows a wait that times out. -/
witness timed_wait_times_out_exactly_where_the_plain_one_blocks := fun meet =>
  have ⟨_, _, _⟩ := (program [[.await 0 true]]).finds fun log _ =>
    .line (.named 0) .own 0 1 .timeout ∈ log
  meet

witness thread_dies_at_the_end_of_its_block := fun meet =>
  meet (sc := program [[]]) (s := (program [[]]).system.init) (i := 0) rfl rfl rfl (by decide)

witness finished_thread_stays_finished_and_joins_return := fun meet =>
  have ⟨_, _, _, finished⟩ := (program [[]]).finds fun _ s => s.main.pc = .dead
  meet (sc := program [[]]) finished .nil

def handled : Scenario := { program [[.handler .default 0, .throw]] with routines := [[.throw]] }

witness uncaught_exception_goes_to_the_first_handler := fun meet =>
  have ⟨_, _, _, going, at_, own, handler⟩ := handled.finds fun _ s =>
    s.shared.ended = none ∧ s.main.At false .throw [] ∧ s.main.role = .own ∧
    handled.handlerFor s 0 = some 0
  meet (sc := handled) going at_ own (by decide) handler

witness unhandled_exception_ends_its_own_thread_only := fun meet =>
  meet (sc := program [[.throw], []]) rfl rfl (main_at .throw) rfl (by decide) rfl

witness exception_in_a_routine_is_dropped := fun meet =>
  have ⟨_, _, _, going, at_, routine⟩ := handled.finds fun _ s =>
    s.shared.ended = none ∧ s.main.At false .throw [] ∧ s.main.role ≠ .own
  meet going at_ routine

witness starved_start_says_so_and_changes_nothing := fun meet =>
  have ⟨_, _, _, at_, starved, fresh⟩ := (program [[.starve, .start 1], []]).finds fun _ s =>
    s.main.At false (.start 1) [] ∧ s.main.starved ∧ ¬ (s.thread (.named 1)).pc ≠ .unstarted
  meet (.inl rfl) at_ starved fresh

end Curfew
