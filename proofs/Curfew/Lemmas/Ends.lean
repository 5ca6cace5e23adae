import Curfew.Lemmas.Sequence

/-! # Where the status comes from -/
namespace Curfew

variable {sc : Scenario} {s s' : State} {t u : Tid} {me th : Thread} {m : Move} {log : List Event}

theorem overrode_cases {e} (run : sc.system.Run log s)
    (next : (.overrode e, s') ∈ sc.system.next s) :
    ∃ t, Overrides sc s.shared (s.thread t) e := by
  obtain ⟨_, t, m, d, event, -⟩ := does_of_next next
  have queued := (roles run t).mover.queued
  refine ⟨t, ?_⟩
  cases d <;> cases event
  case halt => exact .halt ‹_› ‹_›
  case kill => exact .kill ‹_› ‹_› ‹_›
  case deadline => exact .deadline ‹_› ‹_›
  case exitInSlot => exact .inSlot (.inl ‹_›) ‹_›
  case lateFinalizers pc _ either =>
    exact either.elim (.inFinalizer pc) fun late => .afterSlots late.2 (.inl pc) late.1
  case restart pc runs => exact .inSlot (.inr pc) ((queued _ pc).2 runs).1
  case takeLate pc _ done => exact .afterSlots (queued _ pc).1 (.inr pc) done
  all_goals assumption

def Event.asks : Event → Option End
  | .began _ cause => some (.of cause.status)
  | .overrode e => some e
  | _ => none

def Pc.heads : Pc → Option End
  | .finish e => some e
  | .awaitFinalizers _ c | .conclude c => some (.of c.status)
  | _ => none

private theorem Does.asks {asked : End → Prop} (d : Does sc s t me m)
    (event : ∀ e, m.event.asks = some e → asked e) (own : ∀ e, me.pc.heads = some e → asked e)
    (status : ¬ s.shared.Unclaimed → asked (.of s.shared.cause.status))
    (ended : ∀ e, s.shared.ended = some e → asked e)
    (failed : s.shared.failed → asked sc.failureEnd)
    (claims : m.event.isBegan = false → (m.shared.Unclaimed ↔ s.shared.Unclaimed))
    (runs : me.pc = .sequence → ¬ s.shared.Unclaimed) :
    (¬ m.shared.Unclaimed → asked (.of m.shared.cause.status)) ∧
    (∀ e, m.shared.ended = some e → asked e) ∧ (∀ e, m.me.pc.heads = some e → asked e) ∧
    ∀ u th, m.launch = some (u, th) → ∀ e, th.pc.heads = some e → asked e := by
  cases d <;> refine ⟨?_, ?_, ?_, ?_⟩ <;> first
    | assumption
    | (intro _ _ h; cases h; done)
    | (intro _ h; cases h; done)
    | exact fun _ => event _ rfl
    | exact fun h => status (mt (claims rfl).2 h)
    | (dsimp only [Event.asks] at *; clear claims; grind [Pc.heads, Scenario.ending])

/-- Some step asked for this end, or it is the one after a failure. -/
def Asked (sc : Scenario) (log : List Event) (e : End) : Prop :=
  e ∈ log.filterMap Event.asks ∨ log.any Event.isFailure ∧ e = sc.failureEnd

theorem asked (run : sc.system.Run log s) :
    (¬ s.shared.Unclaimed → Asked sc log (.of s.shared.cause.status)) ∧
    (∀ e, s.shared.ended = some e → Asked sc log e) ∧
    ∀ t e, (s.thread t).pc.heads = some e → Asked sc log e := by
  apply run_induction run
  · refine ⟨by simp, by simp, fun t => ?_⟩
    refine init_cases (sc := sc) t ?_ ?_ ?_ ?_ <;> grind [Pc.heads]
  · intro log s t m run d ⟨status, ended, threads⟩
    have old {e} : Asked sc log e → Asked sc (log ++ [m.event]) e := by
      simp only [Asked, List.filterMap_append, List.mem_append, List.any_append]; grind only
    have ⟨status, ended, own, launched⟩ :=
      d.asks (asked := Asked sc (log ++ [m.event])) (fun e h => .inl (by simp [h]))
        (fun e h => old (threads t e h)) (fun h => old (status h)) (fun e h => old (ended e h))
        (fun h => old (.inr ⟨failed_iff run ▸ h, rfl⟩)) (d.claims run).2
        fun pc unclaimed => nomatch ((roles run t).mover.sequence pc).1.symm.trans unclaimed.1
    refine ⟨status, ended, fun u => ?_⟩
    exact State.after_cases (P := fun th => ∀ e, th.pc.heads = some e → _) u (fun _ => own)
      (launched u) fun _ _ e h => old (threads u e h)

/-- With no override, a thread heads for the end only after the slots, and by the first cause. -/
private def Pc.Plain (sc : Scenario) (done failed : Bool) (cause : Cause) : Pc → Prop
  | .finish e => done ∧ e = sc.ending failed cause
  | .awaitFinalizers _ c | .conclude c => done ∧ c = cause
  | _ => True

private abbrev Plain (sc : Scenario) (sh : Shared) (pc : Pc) := pc.Plain sc sh.done sh.failed sh.cause

private theorem Does.plainly (d : Does sc s t me m) (plain : m.event.isOverrode = false)
    (own : Plain sc s.shared me.pc) (slots : SlotsOk sc.dialect s.shared) :
    (s.shared.done → m.shared.failed = s.shared.failed ∧ m.shared.cause = s.shared.cause) ∧
    (m.shared.cause = s.shared.cause ∧ m.event.isBegan = false ∨ ∃ u, m.event = .began u m.shared.cause) ∧
    (∀ e, m.shared.ended = some e → s.shared.ended = some e ∨ me.pc = .finish e) ∧
    Plain sc m.shared m.me.pc ∧ ∀ u th, m.launch = some (u, th) → Plain sc m.shared th.pc := by
  obtain ⟨-, early, working, -, -, -⟩ := slots
  have : s.shared.work.toJoin ≠ [] → s.shared.work.slot ≠ 0 := by
    cases s.shared.work <;> simp [Work.toJoin, Work.slot]
  cases d <;> cases plain <;> refine ⟨?_, ?_, ?_, ?_, ?_⟩ <;> first
    | exact fun _ => ⟨rfl, rfl⟩
    | exact .inl ⟨rfl, rfl⟩
    | exact .inr ⟨_, rfl⟩
    | exact fun _ => .inl
    | exact trivial
    | (intro _ _ h; cases h <;> exact trivial)
    | (dsimp only [Plain] at own ⊢; grind [Pc.Plain, Work.slot.eq_4])

theorem plain_end (run : sc.system.Run log s) (plain : log.any Event.isOverrode = false) :
    (¬ s.shared.Unclaimed → ∃ t, .began t s.shared.cause ∈ log) ∧
    ∀ e, s.shared.ended = some e → s.shared.done ∧ e = sc.ending s.shared.failed s.shared.cause := by
  refine And.right (run_induction run (P := fun log s => log.any Event.isOverrode = false →
    (∀ t, Plain sc s.shared (s.thread t).pc) ∧
    (¬ s.shared.Unclaimed → ∃ t, .began t s.shared.cause ∈ log) ∧
    ∀ e, s.shared.ended = some e → Plain sc s.shared (.finish e)) ?_ ?_ plain)
  · refine fun _ => ⟨fun t => ?_, by simp, by simp⟩
    refine init_cases (sc := sc) (P := fun th => Plain sc _ th.pc) t ?_ ?_ ?_ ?_ <;>
      grind only [Pc.Plain]
  · intro log s t m run d ih plain
    simp only [List.any_append, List.any_cons, List.any_nil, Bool.or_false, Bool.or_eq_false_iff] at plain
    have ⟨threads, began, ended⟩ := ih plain.1
    have ⟨fixed, cause, ends, own, launched⟩ := d.plainly plain.2 (threads t) (slots run)
    have stays {pc} (old : Plain sc s.shared pc) : Plain sc m.shared pc := by
      have done := d.forward.2.2.1
      cases pc <;> first
        | exact trivial
        | (have ⟨failed, cause⟩ := fixed old.1
           exact ⟨done old.1, by simp only [failed, cause]; exact old.2⟩)
    refine ⟨fun u => ?_, fun claimed => ?_, fun e h => stays ((ends e h).elim (ended e) (· ▸ threads t))⟩
    · exact State.after_cases (P := fun th => Plain sc m.shared th.pc) u (fun _ => own) (launched u)
        fun _ _ => stays (threads u)
    · rcases cause with ⟨same, other⟩ | ⟨u, event⟩
      · have ⟨u, mem⟩ := began (mt ((d.claims run).2 other).2 claimed)
        exact ⟨u, by simp [same, mem]⟩
      · exact ⟨u, by simp [event]⟩

theorem deadline_waits {n} (deadline : sc.deadline = some n) (run : sc.system.Run log s) :
    (s.thread .deadline).pc = .deadline n := by
  apply run_induction run (P := fun _ s => (s.thread .deadline).pc = .deadline n)
  · simp [Scenario.system, System.of, State.thread, Threads.get, deadline]
  · intro log s t m _ d ih
    refine State.after_cases (P := fun th => th.pc = .deadline n) _ ?_ ?_ fun _ _ => ih
    · rintro rfl
      cases d <;> first | exact ih | (cases ih.symm.trans ‹_›; done) | simp_all
    · intro th h
      cases d <;> cases h

end Curfew
