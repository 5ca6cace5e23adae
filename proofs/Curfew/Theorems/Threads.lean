import Curfew.Lemmas.Alone
import Curfew.Lemmas.LifeCycle

/-! # Theorems about threads: their starts, waits, exceptions and ends -/
namespace Curfew

variable {sc : Scenario} {later : List Event} {s s' : State} {t : Tid} {i : Nat}
  {checked timed : Bool} {rest : List Op}

/-- `join-waits`: A `join` of a thread that is not alive gives `ok` at once and changes nothing, so
an interrupt stays pending. -/
theorem join_of_a_thread_not_alive_returns_at_once
    (at_ : (s.thread t).At checked (.join i timed) rest)
    (absent : (s.thread (.named i)).alive = false) : sc.movesOf s t = [s.answer t rest .ok] := by
  simp only [moves_at at_, perform, absent]
  rfl

/-- `join-waits`: A `join` that waits can give `ok` exactly if its thread is no longer alive, and
`interrupted`, which consumes the interrupt, exactly if one is pending. It has no other move. -/
theorem waiting_join_ends_exactly_by_death_or_interrupt {m}
    (waits : (s.thread t).pc = .joining i false) :
    m ∈ sc.movesOf s t ↔
      (s.thread (.named i)).alive = false ∧
        m = { shared := s.shared, me := (s.thread t).reply .ok } ∨
      t ∈ s.shared.interrupted ∧ m = {
        shared := { s.shared with interrupted := s.shared.interrupted.erase t }
        me := (s.thread t).reply .interrupted } := by
  simp [Scenario.movesOf, moves, waits, Thread.reply]

/-- `timed-wait`: A timed `await`, `lock` or `join` has the moves of the plain form. Where that has
none, its one move gives `timeout` and changes nothing else. -/
theorem timed_wait_times_out_exactly_where_the_plain_one_blocks (me : Thread) :
    let orTimeout (plain : List Move) (me : Thread) :=
      if plain = [] then [{ shared := s.shared, me := me.reply .timeout }] else plain
    let before (op : Op) := moves sc s t { me with pc := .run checked, code := op :: rest }
    let joining (timed : Bool) := moves sc s t (me.goto (.joining i timed))
    before (.await i true) = orTimeout (before (.await i false)) { me with code := rest } ∧
    before (.lock i true) = orTimeout (before (.lock i false)) { me with code := rest } ∧
    joining true = orTimeout (joining false) me := by
  refine ⟨?_, ?_, ?_⟩
  · by_cases set : i ∈ s.shared.world.flags <;>
      simp [moves, attempt, Op.supported, Op.refused, Op.usesHooks, Op.usesFiles, perform, set,
        Thread.reply, Thread.goto]
  · simp only [moves, attempt, Op.supported, Op.refused, Op.usesHooks, Op.usesFiles, perform,
      reduceCtorEq, false_and, and_false, if_false, if_true]
    split <;> simp [Thread.reply, Thread.goto]
  · cases alive : (s.thread (.named i)).alive <;> by_cases pending : t ∈ s.shared.interrupted <;>
      simp [moves, Thread.reply, Thread.goto, alive, pending]

/-- `thread-ends`: A thread that comes to the end of its own block or of its handler dies, with no
step of another thread. That holds for `main` too, unless it is kept, and the process lives on. -/
theorem thread_dies_at_the_end_of_its_block (going : s.shared.ended = none)
    (pc : (s.thread (.named i)).pc = .run checked) (code : (s.thread (.named i)).code = [])
    (role : (s.thread (.named i)).role = .own ∧ ¬ (sc.keptMain ∧ i = 0) ∨
      (s.thread (.named i)).role = .handler) :
    ∃ s', sc.Alone (.named i) s s' ∧ (∀ u ≠ .named i, s'.thread u = s.thread u) ∧
      s'.Finished i ∧ s'.shared.ended = none := by
  refine leaves (goal := fun sh th => th.pc = .dead ∧ sh.ended = none)
    (rest := []) false going pc code
    fun _ shared me => dies (shared ▸ going) ?_ fun _ _ dead => ⟨dead, shared ▸ going⟩
  rcases role with ⟨own, free⟩ | handler
  · simp only [me, afterBlock_own own, free]; rfl
  · rw [me, afterBlock_routine (by simp [handler]), handler]; rfl

/-- `thread-ends`: A thread that has finished is never alive again, and every later `join` of it
returns at once. -/
theorem finished_thread_stays_finished_and_joins_return (finished : s.Finished i)
    (path : sc.system.Path s later s') :
    s'.Finished i ∧ ((s'.thread t).At checked (.join i timed) rest →
      sc.movesOf s' t = [s'.answer t rest .ok]) :=
  have still := path_keeps (P := (·.Finished i)) path finished fun d => d.stays_finished
  ⟨still, fun at_ => join_of_a_thread_not_alive_returns_at_once at_
    (by simp [Thread.alive, show _ = Pc.dead from still])⟩

private theorem throws {goal} (going : s.shared.ended = none)
    (at_ : (s.thread (.named i)).At checked .throw rest) (own : (s.thread (.named i)).role = .own)
    (free : ¬ (sc.keptMain ∧ i = 0))
    (onwards : ∀ s' : State, s'.shared = s.shared →
      (s'.thread (.named i)).pc = .findHandler (sc.handlerLevels i (s.thread (.named i))) →
      sc.Reaches (.named i) s' goal) : sc.Reaches (.named i) s goal :=
  leaves (rest := rest) true going at_.1 at_.2 fun s' shared me =>
    onwards s' shared (by simp only [me, afterBlock_own own, free]; rfl)

/-- `handler-order`: A thread that throws goes on to run the handler of the first level that has
one, and changes nothing else on the way. -/
theorem uncaught_exception_goes_to_the_first_handler {routine} (going : s.shared.ended = none)
    (at_ : (s.thread (.named i)).At checked .throw rest) (own : (s.thread (.named i)).role = .own)
    (free : ¬ (sc.keptMain ∧ i = 0)) (handler : sc.handlerFor s i = some routine) :
    ∃ s', sc.Alone (.named i) s s' ∧ (∀ u ≠ .named i, s'.thread u = s.thread u) ∧
      s'.shared = s.shared ∧
      ∃ before : Thread, s'.thread (.named i) = before.call sc .handler routine := by
  refine throws
    (goal := fun sh th => sh = s.shared ∧ ∃ before : Thread, th = before.call sc .handler routine)
    going at_ own free fun mid shared pc => ?_
  rw [Scenario.handlerFor, ← shared] at handler
  exact finds_handler (shared ▸ going) pc
    (fun _ th found => ⟨shared, th, Option.some.inj (handler.symm.trans found) ▸ rfl⟩)
    fun missing => nomatch handler.symm.trans missing

/-- `uncaught-ends-one-thread`: Without `uncaught-kills`, a thread that throws and has no handler
dies. No other thread changes, and nothing else does but the mark of a failed hook. -/
theorem unhandled_exception_ends_its_own_thread_only (spares : sc.dialect.uncaughtKills = false)
    (going : s.shared.ended = none) (at_ : (s.thread (.named i)).At checked .throw rest)
    (own : (s.thread (.named i)).role = .own) (free : ¬ (sc.keptMain ∧ i = 0))
    (unhandled : sc.handlerFor s i = none) :
    ∃ s', sc.Alone (.named i) s s' ∧ (∀ u ≠ .named i, s'.thread u = s.thread u) ∧ s'.Finished i ∧
      ∃ failed, s'.shared = { s.shared with failed } := by
  refine throws (goal := fun sh th => th.pc = .dead ∧ ∃ failed, sh = { s.shared with failed })
    going at_ own free fun mid shared pc => ?_
  rw [Scenario.handlerFor, ← shared] at unhandled
  refine finds_handler (shared ▸ going) pc (fun _ _ found => nomatch unhandled.symm.trans found)
    fun _ last same pc => ?_
  rw [shared] at same
  exact .step (same ▸ going) (by simp only [Scenario.movesOf, moves, pc, spares]; rfl)
    fun _ shared me => by
      exact dies (shared ▸ same ▸ going) (me ▸ rfl)
        fun failed _ dead => ⟨dead, failed, by rw [shared, same]⟩

/-- `handler-order` `slot-order` `finalizers-on-exit`: An exception in a handler, a slot routine or
a finalizer leaves the routine for where its end leads. No handler is looked for, and nothing else
changes. -/
theorem exception_in_a_routine_is_dropped (going : s.shared.ended = none)
    (at_ : (s.thread t).At checked .throw rest) (routine : (s.thread t).role ≠ .own) :
    ∃ s', sc.Alone t s s' ∧ (∀ u ≠ t, s'.thread u = s.thread u) ∧ s'.shared = s.shared ∧
      s'.thread t = afterBlock sc t (s.thread t) (threw := false) :=
  leaves (goal := fun sh th => sh = s.shared ∧ th = afterBlock sc t (s.thread t) false)
    (rest := rest) true going at_.1 at_.2 fun _ shared me =>
      .now ⟨shared, by simp only [me, afterBlock_routine routine]⟩

/-- `no-thread-loses-nothing`: Where no thread can be created, `start` and `spawn` of an unstarted
thread give `no-thread` and change nothing. -/
theorem starved_start_says_so_and_changes_nothing {op} (starts : op = .start i ∨ op = .spawn i)
    (at_ : (s.thread t).At checked op rest) (starved : (s.thread t).starved)
    (fresh : ¬ s.Started i) :
    sc.movesOf s t = [s.answer t rest .noThread] := by
  rcases starts with rfl | rfl <;> rw [moves_at at_] <;> exact (if_neg fresh).trans (if_pos starved)

end Curfew
