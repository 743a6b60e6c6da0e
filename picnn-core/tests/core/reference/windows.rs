//! Layers that slide a window, and the others with weights.

use picnn_core::*;

use super::{Maps, Tape, Var, cells, place};

impl Tape {
    /// Calls `cell` with each output's map, and its window's taps inside the input with their pixels.
    fn slide(
        &mut self,
        x: &Maps,
        window: Window,
        maps: usize,
        cell: impl Fn(&mut Self, usize, &[(usize, &[Var])]) -> Var,
    ) -> Maps {
        let apart = window.dilation.map(usize::from);
        let along = |axis: usize, cells: usize| {
            let (span, stride) = ((window.size[axis] - 1) * apart[axis] + 1, window.stride[axis]);
            match window.padding {
                Padding::Valid => ((cells - span) / stride + 1, 0),
                Padding::Same => (
                    cells.div_ceil(stride),
                    ((cells.div_ceil(stride) - 1) * stride + span).saturating_sub(cells) / 2,
                ),
                Padding::Cells(sides) | Padding::Zeros(sides) => {
                    let [before, after] = sides[axis].map(usize::from);
                    ((before + cells + after - span) / stride + 1, before)
                }
            }
        };
        let ((rows, top), (columns, left), mut y) = (along(0, x.0.rows), along(1, x.0.columns), vec![]);
        for sample in x.1.chunks(x.0.size()) {
            for pixel in 0..rows * columns {
                let inside = |tap: usize| {
                    let row = (pixel / columns * window.stride[0] + tap / window.size[1] * apart[0])
                        .checked_sub(top)?;
                    let column = (pixel % columns * window.stride[1] + tap % window.size[1] * apart[1])
                        .checked_sub(left)?;
                    let at = (row * x.0.columns + column) * x.0.channels;
                    (row < x.0.rows && column < x.0.columns).then(|| (tap, &sample[at..at + x.0.channels]))
                };
                let taps: Vec<_> = (0..window.size[0] * window.size[1]).filter_map(inside).collect();
                y.extend((0..maps).map(|map| cell(self, map, &taps)));
            }
        }
        Maps(Shape::new(rows, columns, maps), y)
    }

    pub(super) fn convolve(
        &mut self,
        step: &Step,
        x: &Maps,
        maps: usize,
        window: Window,
        groups: usize,
    ) -> Maps {
        let channels = x.0.channels / groups;
        let patch = window.size[0] * window.size[1] * channels;
        self.slide(x, window, maps, |tape, map, taps| {
            let first = map / (maps / groups) * channels;
            let kernel = step.weights().start + map * patch;
            let pairs = taps.iter().flat_map(|&(tap, pixel)| {
                (0..channels).map(move |channel| (pixel[first + channel], kernel + tap * channels + channel))
            });
            tape.dot(step.biases().start + map, &pairs.collect::<Vec<_>>())
        })
    }

    pub(super) fn depthwise(&mut self, step: &Step, x: &Maps, window: Window) -> Maps {
        let maps = x.0.channels;
        self.slide(x, window, maps, |tape, map, taps| {
            let pairs = taps.iter().map(|(tap, pixel)| (pixel[map], step.weights().start + tap * maps + map));
            tape.dot(step.biases().start + map, &pairs.collect::<Vec<_>>())
        })
    }

    pub(super) fn max_pool(&mut self, x: &Maps, window: Window) -> Maps {
        self.slide(x, window, x.0.channels, |tape, map, taps| {
            let cells: Vec<_> = taps.iter().map(|(_, pixel)| pixel[map]).collect();
            cells[tape.first_largest(&cells)]
        })
    }

    pub(super) fn average_pool(&mut self, x: &Maps, window: Window) -> Maps {
        let all = matches!(window.padding, Padding::Zeros(_)).then_some(window.size[0] * window.size[1]);
        self.slide(x, window, x.0.channels, |tape, map, taps| {
            let share = 1.0 / all.unwrap_or(taps.len()) as f64;
            tape.linear(taps.iter().map(|(_, pixel)| (pixel[map], share)).collect())
        })
    }

    /// Each input cell adds its kernel to the output.
    pub(super) fn conv_transpose(
        &mut self,
        step: &Step,
        x: &Maps,
        maps: usize,
        window: Window,
        more: [usize; 2],
    ) -> Maps {
        let along = |axis: usize| {
            let cells = x.0.sides()[axis];
            let stride = window.stride[axis];
            let whole =
                (cells - 1) * stride + (window.size[axis] - 1) * usize::from(window.dilation[axis]) + 1;
            match window.padding {
                Padding::Valid => (whole + more[axis], 0),
                Padding::Same => (cells * stride + more[axis], whole.saturating_sub(cells * stride) / 2),
                Padding::Cells(sides) | Padding::Zeros(sides) => {
                    let [before, after] = sides[axis].map(usize::from);
                    (whole + more[axis] - before - after, before)
                }
            }
        };
        let [(rows, top), (columns, left)] = [0, 1].map(along);
        let shape = Shape::new(rows, columns, maps);
        let kernel = Shape::new(window.size[0], window.size[1], x.0.channels);
        let mut y = vec![];
        for sample in x.samples() {
            let mut pairs = vec![vec![]; shape.size()];
            for cell in cells(x.0) {
                for [down, across, map] in cells(Shape { channels: maps, ..kernel }) {
                    let row = (cell[0] * window.stride[0] + down * usize::from(window.dilation[0]))
                        .wrapping_sub(top);
                    let column = (cell[1] * window.stride[1] + across * usize::from(window.dilation[1]))
                        .wrapping_sub(left);
                    if row < rows && column < columns {
                        let weight = map * kernel.size() + place(kernel, [down, across, cell[2]]);
                        let pair = (sample[place(x.0, cell)], step.weights().start + weight);
                        pairs[place(shape, [row, column, map])].push(pair);
                    }
                }
            }
            y.extend(
                pairs.iter().enumerate().map(|(at, pairs)| self.dot(step.biases().start + at % maps, pairs)),
            );
        }
        Maps(shape, y)
    }

    pub(super) fn batch_norm(&mut self, step: &Step, x: &Maps, epsilon: f64, training: bool) -> Vec<Var> {
        let (channels, mut y) = (x.0.channels, x.1.clone());
        let share = channels as f64 / y.len() as f64;
        let zero = self.push(0.0, vec![]);
        for channel in 0..channels {
            let places = || (channel..x.1.len()).step_by(channels);
            let measured = self.linear(places().map(|at| (x.1[at], share)).collect());
            let mean = if training { measured } else { step.statistics().start + channel };
            let deviations: Vec<_> =
                places().map(|at| self.linear(vec![(x.1[at], 1.0), (mean, -1.0)])).collect();
            let squares = self.dot(zero, &deviations.iter().map(|&var| (var, var)).collect::<Vec<_>>());
            let variance = if training { self.linear(vec![(squares, share)]) } else { mean + channels };
            let padded = self.values[variance] + epsilon;
            // So small a variance magnifies rounding as much as a corner does.
            self.near(padded * 1e-3);
            let inverse_std = self.push(padded.powf(-0.5), vec![(variance, -0.5 * padded.powf(-1.5))]);
            let scale = self.dot(zero, &[(inverse_std, step.weights().start + channel)]);
            for (at, deviation) in places().zip(deviations) {
                y[at] = self.dot(step.biases().start + channel, &[(deviation, scale)]);
            }
        }
        y
    }

    pub(super) fn radial_unit(&mut self, sample: &[Var], centre: Var, bias: Var) -> Var {
        let (sharpness, gap) =
            (self.values[bias].exp(), |at: usize| self.values[sample[at]] - self.values[centre + at]);
        let exponent = -sharpness * (0..sample.len()).map(|at| gap(at).powi(2)).sum::<f64>();
        let pull = |at| 2.0 * sharpness * exponent.exp() * gap(at);
        let parents = (0..sample.len()).flat_map(|at| [(sample[at], -pull(at)), (centre + at, pull(at))]);
        let parents = parents.chain([(bias, exponent * exponent.exp())]).collect();
        self.push(exponent.exp(), parents)
    }
}
