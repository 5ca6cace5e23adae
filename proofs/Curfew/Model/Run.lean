import Curfew.Model.Step

/-! # Runs: any thread that can move may move, until the process has ended -/
namespace Curfew

def State.after (s : State) (t : Tid) (m : Move) : State where
  shared := m.shared
  threads := match m.launch with
    | none => s.threads.put t m.me
    | some (u, th) => (s.threads.put t m.me).put u th

/-- A transition system. A state that has not ended and has no successor is a hang. -/
structure System where
  init : State
  next : State → List (Event × State)

/-- The system in which a thread `t` in state `me` can make the moves `moves s t me`. -/
def System.of (sc : Scenario) (moves : State → Tid → Thread → List Move) : System where
  init.shared :=
    let registry := if sc.dialect.reservedSlots then .accepting else .unused
    { hookRegistry := registry, fileRegistry := registry, absent := sc.absent }
  init.threads :=
    (.naturalEnd, { pc := if sc.keptMain then .dead else .watch }) ::
    (.deadline, { pc := (sc.deadline.map .deadline).getD .dead }) ::
    (List.range sc.threads.length).map fun i =>
      (.named i, { pc := if i = 0 then .run false else .unstarted
                   role := .own, code := (sc.thread i).body, origin := i })
  next s :=
    if s.shared.ended.isSome then []
    else s.threads.flatMap fun (t, _) =>
      (moves s t (s.thread t)).map fun m => (m.event, s.after t m)

/-- The theorems and the program that lists outcomes both use this. -/
def Scenario.system (sc : Scenario) : System := .of sc (moves sc)

/-- `sys.Path s log s'`: some steps lead from `s` to `s'` and give off `log`, oldest first. -/
inductive System.Path (sys : System) (first : State) : List Event → State → Prop
  | nil : Path sys first [] first
  | step {log s e s'} : Path sys first log s → (e, s') ∈ sys.next s → Path sys first (log ++ [e]) s'

/-- A path from the initial state. -/
abbrev System.Run (sys : System) : List Event → State → Prop := sys.Path sys.init

end Curfew
