//! Convolution through the Fourier transform, for large kernels.
//!
//! Each map is transformed once, and the sum over maps is taken among the spectra. Weights are real, so
//! two samples travel together as the real and imaginary parts of one.

use num_complex::Complex32;

use crate::MAX_VALUES;
use crate::Shape;
use crate::error::count;
use crate::error::{Misfit, tri};
use crate::kernels::Geometry;
use crate::kernels::simd::dispatch;
use crate::ops::Node;
use crate::ops::weighted::{self, Piece, of_samples};
use crate::ops::{Backward, Context, Forward, KernelPlan};

/// The longest transform, and so the most rows or columns of a padded input.
const MAX_SIDE: usize = 4096;

/// The rows and columns of a spectrum. They hold the padded input, so nothing wraps around.
const fn sides(g: &Geometry) -> [usize; 2] {
    let [[top, bottom], [left, right]] = g.padding;
    [(top + g.input.rows + bottom).next_power_of_two(), (left + g.input.columns + right).next_power_of_two()]
}

/// Whether the transform is clearly the faster algorithm, and its spectra are not too large to keep. With one
/// lane it never is the choice, since firmware's weights would have to be copied out of flash.
pub(super) const fn pays(g: &Geometry, Context { job, training, .. }: Context) -> bool {
    let [rows, columns] = sides(g);
    let inputs = g.input.channels as u64;
    let maps = g.output.channels as u64;
    if !g.is_plain()
        || job.lanes == 1
        || rows > MAX_SIDE
        || columns > MAX_SIDE
        || inputs * maps > (1 << 22) / (rows * columns) as u64
    {
        return false;
    }
    // In multiply-add slots, fitted to the measurements in docs/performance.md.
    let cells = (rows * columns) as u64;
    let samples = if job.samples > 64 { 64 } else { job.samples as u64 };
    let transform = cells * (4 * cells.ilog2() as u64 + 16);
    let packing = if training { inputs * maps * transform / 2 } else { 0 };
    let spectral = samples.div_ceil(2) * ((inputs + maps) * transform + inputs * maps * cells) + packing;
    // Where maps would leave most lanes idle, rows fill them instead, at about a quarter of the peak.
    let lanes = job.lanes as u64;
    let slots = if 4 * maps < lanes { 4 * maps } else { maps.next_multiple_of(lanes) };
    let direct =
        (samples * g.output.pixels() as u64 * g.taps() as u64).saturating_mul(inputs * slots) / lanes;
    spectral + spectral / 4 < direct
}

pub(super) const fn plan(direct: KernelPlan) -> Result<KernelPlan, Misfit> {
    let g = &direct.geometry;
    let [rows, columns] = sides(&direct.geometry);
    tri!(count(
        "the padded input's side, for `method = \"fft\"`",
        if rows > columns { rows } else { columns },
        MAX_SIDE
    ));
    if !g.is_plain() {
        return Err(Misfit::NotPlain);
    }
    let spectrum = 2 * rows * columns;
    let inputs = g.input.channels;
    let packed = spectrum.saturating_mul(inputs).saturating_mul(g.output.channels);
    if packed > MAX_VALUES {
        return Err(Misfit::TooLarge);
    }
    Ok(KernelPlan {
        algorithm: Some(super::Algorithm::Fft),
        packed: packed + 2 * rows,
        forward_scratch: (inputs + 1) * spectrum + 2 * rows,
        backward_scratch: (2 * inputs + 1) * spectrum + packed + 2 * rows,
        pack: Some(pack),
        ..direct.with_kernels(forward, backward)
    })
}

/// One map of a buffer, and where its cells lie in a spectrum's grid.
#[derive(Clone, Copy)]
struct Map {
    shape: Shape,
    channel: usize,
    origin: [usize; 2],
    stride: [usize; 2],
}

impl Map {
    fn input(g: &Geometry, channel: usize) -> Self {
        Self { shape: g.input, channel, origin: [g.padding[0][0], g.padding[1][0]], stride: [1, 1] }
    }

    fn output(g: &Geometry, channel: usize) -> Self {
        Self { shape: g.output, channel, origin: [0, 0], stride: g.stride }
    }

    fn kernel(g: &Geometry, channel: usize) -> Self {
        Self {
            shape: Shape::new(g.size[0], g.size[1], g.input.channels),
            channel,
            origin: [0, 0],
            stride: [1, 1],
        }
    }

    fn row(&self, row: usize) -> usize {
        self.origin[0] + row * self.stride[0]
    }

    /// Each cell of a row: its column in the grid, and its place in the buffer.
    fn cells(self, row: usize) -> impl Iterator<Item = (usize, usize)> {
        let place = move |column| (row * self.shape.columns + column) * self.shape.channels + self.channel;
        (0..self.shape.columns).map(move |column| (self.origin[1] + column * self.stride[1], place(column)))
    }
}

/// Two-dimensional transforms of one size.
struct Fourier<'a> {
    columns: usize,
    /// Room for one column.
    column: &'a mut [Complex32],
}

impl<'a> Fourier<'a> {
    /// Also returns the rest of `scratch`, and the length of a spectrum.
    fn new(g: &Geometry, scratch: &'a mut [f32]) -> (Self, &'a mut [Complex32], usize) {
        let [rows, columns] = sides(g);
        let even = scratch.len() / 2 * 2;
        let (column, rest) = bytemuck::cast_slice_mut(&mut scratch[..even]).split_at_mut(rows);
        (Self { columns, column }, rest, rows * columns)
    }

    /// The spectrum of a map of one or two samples.
    fn analyse(&mut self, pair: &[f32], map: Map, spectrum: &mut [Complex32]) {
        spectrum.fill(Complex32::ZERO);
        for row in 0..map.shape.rows {
            let line = &mut spectrum[map.row(row) * self.columns..][..self.columns];
            for (column, at) in map.cells(row) {
                line[column] =
                    Complex32::new(pair[at], pair.get(at + map.shape.size()).copied().unwrap_or(0.0));
            }
            transform(line);
        }
        self.transform_columns(spectrum);
    }

    /// Adds the map that `spectrum` stands for to one or two samples. The forward transform serves,
    /// since applying it twice only scales a map and turns it half round.
    fn synthesise(&mut self, spectrum: &mut [Complex32], map: Map, pair: &mut [f32]) {
        let rows = self.column.len();
        let scale = 1.0 / spectrum.len() as f32;
        self.transform_columns(spectrum);
        for row in 0..map.shape.rows {
            let line =
                &mut spectrum[(map.row(row).wrapping_neg() & (rows - 1)) * self.columns..][..self.columns];
            transform(line);
            for (column, at) in map.cells(row) {
                let value = line[column.wrapping_neg() & (self.columns - 1)] * scale;
                pair[at] += value.re;
                if let Some(second) = pair.get_mut(at + map.shape.size()) {
                    *second += value.im;
                }
            }
        }
    }

    fn transform_columns(&mut self, spectrum: &mut [Complex32]) {
        if self.column.len() == 1 {
            return;
        }
        for at in 0..self.columns {
            self.column
                .iter_mut()
                .zip(spectrum.chunks_exact(self.columns))
                .for_each(|(cell, row)| *cell = row[at]);
            transform(self.column);
            self.column
                .iter()
                .zip(spectrum.chunks_exact_mut(self.columns))
                .for_each(|(cell, row)| row[at] = *cell);
        }
    }
}

/// The library has a function for each length. A single value is its own transform.
fn transform(line: &mut [Complex32]) {
    macro_rules! first_that_fits {
        ($($function:ident)*) => {$(
            if let Ok(line) = (&mut *line).try_into() {
                let _ = microfft::complex::$function(line);
                return;
            }
        )*};
    }
    first_that_fits!(cfft_2 cfft_4 cfft_8 cfft_16 cfft_32 cfft_64 cfft_128 cfft_256 cfft_512 cfft_1024 cfft_2048 cfft_4096);
}

/// Adds `a * b` to `sums`, or with `CORRELATE`, `a` times `b`'s conjugate.
fn multiply<const CORRELATE: bool>(lanes: usize, sums: &mut [Complex32], a: &[Complex32], b: &[Complex32]) {
    dispatch!(lanes, _simd => for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
        *sum += a * if CORRELATE { b.conj() } else { *b };
    });
}

/// The kernels' spectra, by output map and input channel, after the room that making them took.
fn pack(node: &Node, _: usize, learned: &[f32], packed: &mut [f32]) {
    let g = &node.kernel.geometry;
    let (mut fourier, spectra, len) = Fourier::new(g, packed);
    let kernels = learned[..node.kernel.weights].chunks_exact(g.taps() * g.input.channels);
    for (kernel, spectra) in kernels.zip(spectra.chunks_exact_mut(len * g.input.channels)) {
        for (channel, spectrum) in spectra.chunks_exact_mut(len).enumerate() {
            fourier.analyse(kernel, Map::kernel(g, channel), spectrum);
        }
    }
}

/// The spectra of one output map's kernel.
fn kernel_spectra<'a>(g: &Geometry, packed: &'a [f32], map: usize) -> &'a [Complex32] {
    let [rows, columns] = sides(g);
    let len = rows * columns * g.input.channels;
    &bytemuck::cast_slice(packed)[rows + map * len..][..len]
}

fn forward(Forward { pass, y, scratch, .. }: Forward) {
    let g = pass.geometry();
    pass.threads.share(0..pass.samples, [y], scratch, &|samples, [y], scratch| {
        let (mut fourier, spectra, len) = Fourier::new(g, scratch);
        let (sum, inputs) = spectra[..len * (1 + g.input.channels)].split_at_mut(len);
        y.chunks_exact_mut(g.output.channels).for_each(|pixel| pixel.copy_from_slice(pass.biases()));
        let pairs = of_samples(pass.x, &samples, pass.samples).chunks(2 * g.input.size());
        for (x, y) in pairs.zip(y.chunks_mut(2 * g.output.size())) {
            for (channel, input) in inputs.chunks_exact_mut(len).enumerate() {
                fourier.analyse(x, Map::input(g, channel), input);
            }
            for map in 0..g.output.channels {
                sum.fill(Complex32::ZERO);
                for (input, kernel) in
                    inputs.chunks_exact(len).zip(kernel_spectra(g, pass.packed, map).chunks_exact(len))
                {
                    multiply::<true>(pass.lanes, sum, input, kernel);
                }
                fourier.synthesise(sum, Map::output(g, map), y);
            }
        }
    });
}

fn backward(work: Backward) {
    let maps = work.pass.geometry().output.channels;
    weighted::backward(work, maps, backward_piece);
}

fn backward_piece(Piece { pass, dy, dx, adds, maps, gradient, scratch, .. }: Piece) {
    crate::ops::begin(dx, adds);
    let g = pass.geometry();
    let (mut fourier, spectra, len) = Fourier::new(g, scratch);
    let (dy_spectrum, spectra) = spectra.split_at_mut(len);
    let (inputs, spectra) = spectra.split_at_mut(len * g.input.channels);
    let (input_slopes, spectra) = spectra.split_at_mut(inputs.len());
    let kernel_slopes = &mut spectra[..if gradient.is_empty() { 0 } else { maps.len() * inputs.len() }];
    kernel_slopes.fill(Complex32::ZERO);
    let mut dx_pairs = dx.chunks_mut(2 * g.input.size());
    for (x, dy) in pass.x.chunks(2 * g.input.size()).zip(dy.chunks(2 * g.output.size())) {
        let dx = dx_pairs.next();
        for (channel, input) in inputs.chunks_exact_mut(len).enumerate().filter(|_| !gradient.is_empty()) {
            fourier.analyse(x, Map::input(g, channel), input);
        }
        input_slopes.fill(Complex32::ZERO);
        let mut by_map = kernel_slopes.chunks_exact_mut(inputs.len());
        for map in maps.clone() {
            fourier.analyse(dy, Map::output(g, map), dy_spectrum);
            for (sum, input) in
                by_map.next().unwrap_or_default().chunks_exact_mut(len).zip(inputs.chunks_exact(len))
            {
                multiply::<true>(pass.lanes, sum, input, dy_spectrum);
            }
            let kernels = kernel_spectra(g, pass.packed, map).chunks_exact(len).filter(|_| dx.is_some());
            for (sum, kernel) in input_slopes.chunks_exact_mut(len).zip(kernels) {
                multiply::<false>(pass.lanes, sum, dy_spectrum, kernel);
            }
        }
        if let Some(dx) = dx {
            for (channel, sum) in input_slopes.chunks_exact_mut(len).enumerate() {
                fourier.synthesise(sum, Map::input(g, channel), dx);
            }
        }
    }
    // The real part is the sum over both samples of each pair.
    for (kernel, sums) in gradient
        .chunks_exact_mut(g.taps() * g.input.channels)
        .zip(kernel_slopes.chunks_exact_mut(inputs.len()))
    {
        for (channel, sum) in sums.chunks_exact_mut(len).enumerate() {
            fourier.synthesise(sum, Map::kernel(g, channel), kernel);
        }
    }
}
