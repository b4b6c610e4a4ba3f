//! What a text means, as a direction.

use std::iter::zip;

/// Of length one, or zero. A byte for each dimension moves a cosine by about 0.001.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector {
    pub(crate) scale: f32,
    pub(crate) steps: Vec<i8>,
}

impl Vector {
    /// None if one of them is not a number.
    pub fn along(values: &[f32]) -> Option<Self> {
        let greatest = values.iter().fold(f32::MIN_POSITIVE, |most, value| value.abs().max(most));
        let steps: Vec<_> = values.iter().map(|it| (it / greatest * 127.0).round() as i8).collect();
        let length = steps.iter().map(|step| f32::from(*step).powi(2)).sum::<f32>().sqrt();
        let scale = length.max(1.0).recip();
        values.iter().all(|value| value.is_finite()).then_some(Self { scale, steps })
    }

    #[cfg(test)]
    pub(crate) fn cosine(&self, other: &Self) -> f32 {
        self.probe()(other.scale, &other.steps)
    }

    /// Gives its cosine with each of many others.
    pub(crate) fn probe(&self) -> impl Fn(f32, &[i8]) -> f32 {
        // Every CPU has an instruction that multiplies and sums 16-bit numbers.
        let own: Vec<_> = self.steps.iter().map(|step| i16::from(*step)).collect();
        move |scale, steps| {
            let products = zip(&own, steps).map(|(a, b)| i32::from(*a).wrapping_mul(i32::from(*b)));
            products.fold(0, i32::wrapping_add) as f32 * scale * self.scale
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_direction_counts() {
        let cosine =
            |a: [f32; 2], b: [f32; 2]| Some(Vector::along(&a)?.cosine(&Vector::along(&b)?));
        assert!(cosine([3.0, -4.0], [0.4, -0.3]).is_some_and(|it| (it - 0.96).abs() < 0.002));
        assert_eq!(cosine([0.0, 0.0], [1.0, 2.0]), Some(0.0));
        assert_eq!(cosine([f32::NAN, 1.0], [1.0, 2.0]), None);
    }
}
