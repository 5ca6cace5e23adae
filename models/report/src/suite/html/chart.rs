//! A campaign's coverage, as staircases with axes.

use crate::suite::Coverage;

/// The second chart leaves out this share of the run, in which nearly all is reached.
const EARLY_SHARE: f64 = 0.1;
const MAX_INTERVALS: f64 = 5.0;

pub struct Growth<'a> {
    pub coverage: &'a Coverage,
    pub reached: u64,
    /// Where the run ended, and where it last reached something new.
    pub end: f64,
    pub last_news: f64,
    /// The whole run and, if anything came late, its later part with the growth magnified.
    pub charts: Vec<Chart>,
}

/// Its places are in per cent, from the left and from the top.
pub struct Chart {
    pub title: String,
    pub path: String,
    pub x_ticks: Vec<Tick>,
    pub y_ticks: Vec<Tick>,
    pub ceiling: Option<Tick>,
}

pub struct Tick {
    pub place: f64,
    pub value: f64,
}

impl<'a> Growth<'a> {
    pub fn of(coverage: &'a Coverage) -> Option<Self> {
        let &(end, reached) = coverage.points.last().filter(|(_, reached)| *reached > 0)?;
        let &(last_news, _) = coverage.points.iter().find(|point| point.1 == reached)?;
        let top = coverage.ceiling.unwrap_or(0).max(reached);
        let whole = (Axis(0.0, end), Axis(0.0, top as f64));
        let mut charts = vec![Chart::new("The whole run".into(), coverage, whole)];

        let start = (end * EARLY_SHARE).ceil();
        let early = reached_at(coverage, start);
        if early < reached && start < end {
            let title = format!("After the first tenth: {} more", reached - early);
            let later = (Axis(start, end), Axis(early as f64, reached as f64));
            charts.push(Chart::new(title, coverage, later));
        }
        Some(Self { coverage, reached, end, last_news, charts })
    }
}

fn reached_at(coverage: &Coverage, x: f64) -> u64 {
    coverage.points.iter().take_while(|point| point.0 <= x).last().map_or(0, |point| point.1)
}

impl Chart {
    fn new(title: String, coverage: &Coverage, (across, up): (Axis, Axis)) -> Self {
        let from_top = |y: f64| 100.0 - up.place(y);
        let mut path = format!("M0 {:.2}", from_top(reached_at(coverage, across.0) as f64));
        for &(x, y) in coverage.points.iter().filter(|point| point.0 > across.0) {
            path += &format!("H{:.2}V{:.2}", across.place(x), from_top(y as f64));
        }
        path += "H100";
        let y_tick = |value| Tick { place: from_top(value), value };
        Self {
            title,
            path,
            x_ticks: across
                .ticks()
                .map(|value| Tick { place: across.place(value), value })
                .collect(),
            y_ticks: up.ticks().map(y_tick).collect(),
            ceiling: coverage.ceiling.map(|all| all as f64).filter(|&all| all <= up.1).map(y_tick),
        }
    }
}

/// From its least value to its greatest.
#[derive(Clone, Copy)]
struct Axis(f64, f64);

impl Axis {
    fn place(self, value: f64) -> f64 {
        if self.1 > self.0 { 100.0 * (value - self.0) / (self.1 - self.0) } else { 0.0 }
    }

    /// Whole numbers, 1, 2 or 5 times a power of ten apart.
    fn ticks(self) -> impl Iterator<Item = f64> {
        let least = ((self.1 - self.0) / MAX_INTERVALS).max(1.0);
        let power = 10f64.powf(least.log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
        let step = steps.into_iter().find(|&step| step >= least).unwrap_or(10.0 * power);
        let first = (self.0 / step).ceil() * step;
        let values = (0..=MAX_INTERVALS as u8).map(move |index| first + f64::from(index) * step);
        values.filter(move |&value| value <= self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_within_the_axis() {
        let ticks = |least, most| Axis(least, most).ticks().collect::<Vec<_>>();
        assert_eq!(ticks(0.0, 313.0), [0.0, 100.0, 200.0, 300.0]);
        assert_eq!(ticks(297.0, 300.0), [297.0, 298.0, 299.0, 300.0]);
        assert_eq!(ticks(9_000.0, 90_000.0), [20_000.0, 40_000.0, 60_000.0, 80_000.0]);
        assert_eq!(ticks(0.0, 0.0), [0.0]);
    }

    #[test]
    fn late_growth_fills_a_chart_of_its_own() {
        let points = vec![(10.0, 300), (60_000.0, 301), (70_000.0, 302), (100_000.0, 302)];
        let coverage = Coverage::new("cases", "points", points);
        let growth = Growth::of(&coverage).unwrap();
        assert_eq!(growth.last_news, 70_000.0);
        assert_eq!(growth.charts[1].path, "M0 100.00H55.56V50.00H66.67V0.00H100.00V0.00H100");
    }
}
