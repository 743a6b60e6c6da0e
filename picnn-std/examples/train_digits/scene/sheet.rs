//! A surface to draw on, and the camera that photographs it.

use std::f32::consts::TAU;

use picnn_std::digits::Bounds;

use super::dice::Dice;
use super::figure::Figure;

/// What a figure is drawn with.
#[derive(Clone, Copy)]
pub struct Pen {
    /// In pixels.
    pub width: f32,
    /// The share of the light that its ink takes.
    pub darkness: f32,
    /// How much it fades here and there; above 1 it skips.
    pub fading: f32,
    /// How much its width varies.
    pub swell: f32,
}

impl Pen {
    /// Anything from a hard pencil to a fat marker, for digits of this height.
    pub fn random(height: f32, dice: &mut Dice) -> Self {
        Self {
            width: (height * dice.scale(0.025, 0.21)).max(1.0),
            darkness: dice.between(0.3, 0.95),
            fading: if dice.chance(0.25) { dice.between(0.4, 1.1) } else { dice.between(0.0, 0.3) },
            swell: dice.between(0.0, 0.4),
        }
    }
}

/// The share of the light that each pixel reflects.
pub struct Sheet {
    pub width: usize,
    pub height: usize,
    white: Vec<f32>,
}

impl Sheet {
    pub fn new(width: usize, height: usize) -> Self {
        Self::tinted(width, height, 1.0)
    }

    pub fn tinted(width: usize, height: usize, white: f32) -> Self {
        Self { width, height, white: vec![white; width * height] }
    }

    /// Changes each pixel, given its place.
    fn paint(&mut self, mut change: impl FnMut(f32, f32, f32) -> f32) {
        for (y, row) in self.white.chunks_exact_mut(self.width).enumerate() {
            row.iter_mut().zip(0_u16..).for_each(|(white, x)| *white = change(x.into(), y as f32, *white));
        }
    }

    /// Draws a figure whose points are in pixels, and says where its ink is.
    pub fn draw(&mut self, figure: &Figure, pen: Pen, dice: &mut Dice) -> Bounds {
        let span = |[low, high]: [f32; 2], reach: f32, len: usize| {
            ((low - reach + 0.5) as usize).min(len)..((high + reach + 1.5) as usize).min(len)
        };
        let columns = span(figure.extent(0), pen.width / 2.0, self.width);
        let rows = span(figure.extent(1), pen.width / 2.0, self.height);
        let pace = 9.0 / rows.len().max(1) as f32;
        let waves = [(); 3].map(|()| [dice.around(pace), dice.around(pace), dice.between(0.0, TAU)]);
        let mut last = [f32::MAX; 2];
        for &[x, y] in &figure.0 {
            if (x - last[0]).abs() + (y - last[1]).abs() < 0.25 * pen.width {
                continue;
            }
            last = [x, y];
            let [a, b, c] = waves.map(|[across, down, phase]| (across * x + down * y + phase).sin());
            let darkness = pen.darkness * (1.0 - pen.fading * (a * b).max(0.0));
            let radius = pen.width / 2.0 * (1.0 + pen.swell * c);
            for row in span([y; 2], radius, self.height) {
                for column in span([x; 2], radius, self.width) {
                    let distance = ((column as f32 - x).powi(2) + (row as f32 - y).powi(2)).sqrt();
                    let white = &mut self.white[row * self.width + column];
                    *white = white.min(1.0 - darkness * (radius + 0.5 - distance).clamp(0.0, 1.0));
                }
            }
        }
        Bounds { x: columns.start, y: rows.start, width: columns.len(), height: rows.len() }
    }

    /// Makes the ink patchy, as pencil is.
    pub fn roughen(&mut self, dice: &mut Dice) {
        let grain = dice.between(0.2, 0.7);
        self.paint(|_, _, white| white + (1.0 - white) * dice.between(0.0, grain));
    }

    /// Rules it, or squares it, for digits of this height.
    pub fn rule(&mut self, height: f32, darkness: f32, dice: &mut Dice) {
        let (spacing, angle) = (height * dice.scale(0.45, 1.8), dice.around(0.12));
        let radius = (spacing * dice.between(0.01, 0.025)).max(0.4);
        for quarter in 0..1 + dice.below(2) {
            let ((sin, cos), phase) =
                ((angle + quarter as f32 * TAU / 4.0).sin_cos(), dice.between(900.0, 999.0));
            self.paint(|x, y, white| {
                let lines = (y * cos + x * sin) / spacing + phase;
                let distance = (lines - lines as i32 as f32 - 0.5).abs() * spacing;
                white * (1.0 - darkness * (radius + 0.5 - distance).clamp(0.0, 1.0))
            });
        }
    }

    /// Covers part of it with a box, an oval or something between, about `size` long.
    pub fn add_object(&mut self, centre: [f32; 2], size: f32, dice: &mut Dice) {
        let (long, short) = (size * dice.between(0.2, 0.6), size * dice.scale(0.04, 0.4));
        let angle = if dice.chance(0.4) { TAU / 4.0 * dice.below(2) as f32 } else { dice.around(TAU) };
        let ((sin, cos), rounding) = (angle.sin_cos(), short.min(long) * dice.between(0.0, 1.0));
        let (shade, sheen, taper) =
            (dice.between(0.05, 1.0), dice.around(0.3) / short, dice.around(0.5) * short / long);
        self.paint(|x, y, white| {
            let (x, y) = (x - centre[0], y - centre[1]);
            let (along, across) = (x * cos + y * sin, y * cos - x * sin);
            let outside =
                [along.abs() - long, across.abs() - short - taper * along].map(|by| (by + rounding).max(0.0));
            let cover = (rounding + 1.0 - (outside[0].powi(2) + outside[1].powi(2)).sqrt()).clamp(0.0, 1.0);
            white + cover * (shade * (1.0 + sheen * across) - white)
        });
    }

    /// Takes a rectangle from another sheet of the same size.
    pub fn cover(&mut self, other: &Self, part: Bounds) {
        for start in (part.y..part.bottom()).map(|y| y * self.width + part.x) {
            self.white[start..][..part.width].copy_from_slice(&other.white[start..][..part.width]);
        }
    }

    /// Its pixels under uneven light and perhaps a shadow, through a lens that blurs by up to `blur` pixels.
    pub fn photograph(mut self, blur: f32, dice: &mut Dice) -> Vec<u8> {
        let (width, height) = (self.width as f32, self.height as f32);
        let (light, slope) =
            (dice.between(110.0, 215.0), [dice.around(0.3) / width, dice.around(0.3) / height]);
        let shadow = if dice.chance(0.3) { dice.between(0.1, 0.5) } else { 0.0 };
        let ((sin, cos), softness) = (dice.around(TAU).sin_cos(), height * dice.scale(0.03, 0.4));
        let edge = dice.around(0.4 * height);
        let mottle = dice.scale(0.01, 0.16);
        let [across, down] = [self.width, self.height].map(|len| {
            let (pace, phase) = (dice.between(3.0, 12.0) / height, dice.around(TAU));
            (0..len).map(|at| (at as f32 * pace + phase).sin()).collect::<Vec<_>>()
        });
        self.paint(|x, y, white| {
            let light = light * (1.0 + mottle * across[x as usize] * down[y as usize]);
            let (x, y) = (x - width / 2.0, y - height / 2.0);
            let shade = ((x * cos + y * sin - edge) / softness).clamp(0.0, 1.0);
            white * light * (1.0 + slope[0] * x + slope[1] * y) * (1.0 - shadow * shade)
        });

        let variance = (blur * dice.scale(0.2, 1.0)).powi(2);
        let passes = (2.0 * variance).ceil();
        for step in [1, self.width].repeat(passes as usize) {
            let (sharp, share) = (self.white.clone(), variance / passes / 2.0);
            for ((white, before), after) in self.white[step..].iter_mut().zip(&sharp).zip(&sharp[2 * step..])
            {
                *white += share * (before + after - 2.0 * *white);
            }
        }
        let noise = dice.scale(0.7, 5.0);
        self.white.iter().map(|white| (white + dice.around(noise) + dice.around(noise)) as u8).collect()
    }
}
