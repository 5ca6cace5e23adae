import Curfew.Lemmas.Slots

/-! # One thread runs the sequence, and it is the one that `runner` names -/
namespace Curfew

variable {sc : Scenario} {s : State} {t u : Tid} {me th : Thread} {m : Move} {log : List Event}

def Tid.Unborn (next : Nat) : Tid → Prop
  | .helper k | .finalizer k => next ≤ k
  | _ => False

private theorem Tid.Unborn.mono {a b} (h : t.Unborn b) (le : a ≤ b) : t.Unborn a := by
  cases t <;> grind [Tid.Unborn]

/-- A `Pc`, as coarsely as the roles allow, so that most steps leave it alone. -/
inductive Place
  | notAlive | apart | block | queued | stalled | sequence | nextFinalizer | finish
  | concluding | concludingNaturally

def Pc.place : Pc → Place
  | .unstarted | .dead => .notAlive
  | .findHandler _ | .dying | .watch | .deadline _ => .apart
  | .run _ | .joining .. | .write .. | .enter _ => .block
  | .takeMonitor _ => .queued
  | .stalled => .stalled
  | .sequence => .sequence
  | .nextFinalizer => .nextFinalizer
  | .awaitFinalizers _ c | .conclude c => if c.isNatural then .concludingNaturally else .concluding
  | .finish _ => .finish

structure RoleOk (first begun done : Bool) (runner : Option Tid) (work : Work) (nextHidden : Nat)
    (t : Tid) (p : Place) (role : Role) : Prop where
  unborn : t.Unborn nextHidden → p = .notAlive
  sequence : p = .sequence ∨ role = .slot ∧ (p = .block ∨ p = .queued) → runner = some t ∧ done = false
  runs : runner = some t → p = .sequence ∨ work = .idle ∧
    (role = .slot ∨ p = .concluding ∨ p = .concludingNaturally ∨ p = .finish)
  slot : role = .slot → begun ∧ p ≠ .notAlive ∧ p ≠ .apart ∧ p ≠ .stalled
  done : role = .finalizer ∨ p = .concluding ∨ p = .concludingNaturally → done
  natural : p = .concludingNaturally → runner = some t
  nextFinalizer : p = .nextFinalizer → role = .finalizer
  queued : p = .queued → first = false
  stalled : p = .stalled → first ∧ begun

abbrev Fits (sc : Scenario) (sh : Shared) (t : Tid) (th : Thread) : Prop :=
  RoleOk sc.dialect.firstCauseWins sh.begun sh.done sh.runner sh.work sh.nextHidden t th.pc.place th.role

theorem Fits.mover (ok : Fits sc s.shared t me) : MoverOk sc.dialect s.shared t me := by
  obtain ⟨-, _, _, -, _, _, -, _, -⟩ := ok
  constructor <;> grind only [Pc.place]

private theorem own_ok (d : Does sc s t me m) (ok : Fits sc s.shared t me)
    (slots : SlotsOk sc.dialect s.shared) : Fits sc m.shared t m.me := by
  have mono := fun h => Tid.Unborn.mono (t := t) h (Nat.le_add_right s.shared.nextHidden 1)
  have idle : s.shared.runner = none → s.shared.work = .idle := fun none =>
    s.shared.work.slot_cases.2 (Decidable.not_not.1 fun h => (slots.working h).2.1 none)
  have early := fun h => (slots.early h).2
  have first := slots.first
  clear slots
  unfold Fits at ok ⊢
  cases d <;> dsimp only <;> (try rw [‹me.pc = _›] at ok) <;> first
    | exact ok
    | (obtain ⟨_, _, _, _, _, _, _, _, _⟩ := ok
       constructor <;> first
        | assumption
        | grind only [Pc.place, Role.after_cases, Tid.Unborn.eq_1])

private theorem launched_ok (d : Does sc s t me m) (h : m.launch = some (u, th))
    (ok : Fits sc s.shared u (s.thread u)) (mover : MoverOk sc.dialect s.shared t me)
    (slots : SlotsOk sc.dialect s.shared) : Fits sc m.shared u th := by
  obtain ⟨_, -, _, _, _, -, _, -, -⟩ := ok
  have := mover.finalizer
  have := slots.early
  have := slots.working
  have := s.shared.work.slot_cases.2
  clear mover slots
  cases d <;> cases h <;> constructor <;> dsimp only <;> grind only [Pc.place, Tid.Unborn]

/-- What a step leaves alone, as far as another thread `u` cares. -/
private theorem Does.frame (d : Does sc s t me m) (mover : MoverOk sc.dialect s.shared t me)
    (first : sc.dialect.firstCauseWins → s.shared.begun = false → s.shared.runner = none)
    (other : u ≠ t) (old : ∀ th, m.launch ≠ some (u, th)) :
    (m.shared.runner = some u ↔ s.shared.runner = some u) ∧
      (s.shared.runner = some u → m.shared.done = s.shared.done ∧ m.shared.work = s.shared.work) := by
  obtain ⟨_, -, -, _, -⟩ := mover
  cases d <;> first | exact ⟨.rfl, fun _ => ⟨rfl, rfl⟩⟩ | (dsimp only at old ⊢; grind only)

/-- What no step takes back. -/
theorem Does.forward (d : Does sc s t me m) :
    s.shared.nextHidden ≤ m.shared.nextHidden ∧ (s.shared.begun → m.shared.begun) ∧
    (s.shared.done → m.shared.done) ∧ (s.shared.finalizing → m.shared.finalizing) ∧
    (s.shared.failed → m.shared.failed) ∧ (s.shared.signalled → m.shared.signalled) := by
  cases d <;> first | exact ⟨Nat.le_refl _, id, id, id, id, id⟩ | simp +contextual

theorem Does.grows (d : Does sc s t me m) : s.shared.world.Grows m.shared.world := by
  cases d <;> first | assumption | exact .refl

private theorem all_ok (run : sc.system.Run log s) :
    SlotsOk sc.dialect s.shared ∧ ∀ t, Fits sc s.shared t (s.thread t) := by
  apply run_induction run
    (P := fun _ s => SlotsOk sc.dialect s.shared ∧ ∀ t, Fits sc s.shared t (s.thread t))
  · refine ⟨by constructor <;> simp [Work.slot], fun t => ?_⟩
    refine init_cases (sc := sc) t ?_ ?_ ?_ ?_
    · rintro rfl; constructor <;> simp [Pc.place, Tid.Unborn]
    · rintro _ rfl; constructor <;> simp [Pc.place, Tid.Unborn]
    · constructor <;> simp [Pc.place]
    · rintro _ _ rfl (rfl | rfl) <;> constructor <;> simp [Pc.place, Tid.Unborn]
  · intro log s t m _ d ⟨slots, ih⟩
    have mover := (ih t).mover
    refine ⟨slots.step d mover, fun u => ?_⟩
    apply State.after_cases u (P := Fits sc m.shared u)
    · rintro rfl
      exact own_ok d (ih u) slots
    · exact fun th h => launched_ok d h (ih u) mover slots
    · intro other old
      have ⟨_, _⟩ := d.frame mover (by have := slots.first; grind only) other old
      have ⟨hidden, _, _, _⟩ := d.forward
      have := fun h => Tid.Unborn.mono (t := u) h hidden
      obtain ⟨_, _, _, _, _, _, _, _, _⟩ := ih u
      clear ih old
      constructor <;> grind only

theorem slots (run : sc.system.Run log s) : SlotsOk sc.dialect s.shared := (all_ok run).1

theorem roles (run : sc.system.Run log s) (t : Tid) : Fits sc s.shared t (s.thread t) :=
  (all_ok run).2 t

theorem registries (run : sc.system.Run log s) : RegistriesOk s.shared := by
  apply run_induction run (P := fun _ s => RegistriesOk s.shared)
  · constructor <;> simp [Work.slot]
  · exact fun run d ih => ih.step d (slots run)

theorem alive_iff_place : th.alive ↔ th.pc.place ≠ .notAlive := by
  unfold Thread.alive
  cases th.pc <;> simp [Pc.place] <;> split <;> simp

/-- No step starts a thread that is alive. -/
theorem Does.launches_new (run : sc.system.Run log s) (d : Does sc s t me m)
    (h : m.launch = some (u, th)) : ¬ (s.thread u).alive := by
  refine fun alive => alive_iff_place.1 alive ?_
  cases d <;> cases h <;> first
    | exact (roles run _).unborn (Nat.le_refl _)
    | exact congrArg Pc.place ‹(s.thread _).pc = .unstarted›

/-- Only a live thread's own steps change it. -/
theorem Does.after_alive (run : sc.system.Run log s) (d : Does sc s t me m) (alive : (s.thread u).alive) :
    (s.after t m).thread u = if u = t then m.me else s.thread u :=
  State.after_cases (P := (· = _)) u (by simp +contextual)
    (fun _ h => absurd alive (d.launches_new run h)) (by simp +contextual)

theorem runner_alive (run : sc.system.Run log s) (runs : s.shared.runner = some t) :
    (s.thread t).alive := by
  have := (roles run t).runs runs
  have := (roles run t).slot
  grind only [alive_iff_place]

end Curfew
