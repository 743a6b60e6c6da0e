//! Keras writes a dilated convolution as a plain one between SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND.

use super::operators::Operator;
use super::tensors::Tensors;

/// What the two outer operators said.
pub struct Dilation {
    pub apart: [u16; 2],
    /// The zeros before and after each axis that the window slides along.
    pub zeros: Vec<[usize; 2]>,
}

/// Makes each such chain one operator again. Any other use of the two stays, to be refused.
pub fn restore(operators: &mut Vec<Operator>, tensors: &Tensors) {
    let mut start = 0;
    while start < operators.len() {
        if let Some((chain, conv, dilation)) = chain(operators, start, tensors) {
            let (input, output) = (operators[start].inputs[0], operators[chain[chain.len() - 1]].output);
            let own = &mut operators[conv];
            (own.inputs[0], own.output, own.dilation) = (input, output, Some(dilation));
            for &index in chain.iter().rev().filter(|&&index| index != conv) {
                operators.remove(index);
            }
        } else {
            start += 1;
        }
    }
}

/// The operators of the chain that begins at `start`, and which of them is the convolution.
fn chain(operators: &[Operator], start: usize, tensors: &Tensors) -> Option<(Vec<usize>, usize, Dilation)> {
    let first = Some(&operators[start]).filter(|first| first.name == "SPACE_TO_BATCH_ND")?;
    let (mut chain, mut conv, mut last) = (vec![start], None, start);
    while operators[last].name != "BATCH_TO_SPACE_ND" {
        let output = operators[last].output;
        last = (last + 1..operators.len().min(start + 32)).find(|&next| {
            operators[next].name != "SHAPE" && operators[next].inputs.first() == Some(&output)
        })?;
        match operators[last].name.as_str() {
            "CONV_2D" | "DEPTHWISE_CONV_2D" if conv.is_none() => conv = Some(last),
            "EXPAND_DIMS" | "RESHAPE" | "SQUEEZE" | "BATCH_TO_SPACE_ND" => {}
            _ => return None,
        }
        chain.push(last);
    }
    let list = |operator: &Operator, input: usize| {
        tensors
            .stored(*operator.inputs.get(input)?)
            .ok()
            .map(|tensor| tensor.values)
            .filter(|list| list.len() <= 4)
    };
    let (block, pads, crops) = (list(first, 1)?, list(first, 2)?, list(&operators[last], 2)?);
    let apart = match block[..] {
        [steps] => [1, steps as u16],
        [rows, columns] => [rows as u16, columns as u16],
        _ => return None,
    };
    // The padding includes what makes each axis a multiple of the block, and the crop takes that off again.
    let zeros = pads.iter().zip(crops.iter()).map(|(pad, crop)| usize::try_from((pad - crop) as i64).ok());
    let zeros = zeros.collect::<Option<Vec<_>>>()?.as_chunks().0.to_vec();
    let fits = zeros.len() == block.len() && list(&operators[last], 1)? == block;
    fits.then_some((chain, conv?, Dilation { apart, zeros }))
}
