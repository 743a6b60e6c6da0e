//! Weights that are stored without their zeros: each axis is dense, or in compressed rows.

use super::list;
use super::schema::{DimensionMetadataRef, DimensionType, SparseIndexVectorRef, SparsityParametersRef};
use crate::memory::{collect, with_capacity};
use crate::model::exchange::tensor::{Tensor, check_order, check_size, dimension, size};
use crate::model::exchange::{Problem, require};

const DAMAGED: &str = "sparse weights whose indices do not fit them";

/// An axis in the order of storing: so many indices, so far apart in the dense tensor.
#[derive(Clone, Copy)]
struct Level {
    len: usize,
    stride: usize,
}

pub fn densify<T: Copy>(
    sparsity: SparsityParametersRef,
    dims: Vec<usize>,
    values: &[T],
    zero: T,
) -> Result<Tensor<T>, Problem> {
    check_size(&dims)?;
    let sizes = |given: Vec<i32>| given.into_iter().map(dimension).collect::<Result<Vec<_>, _>>();
    let order = sizes(list(sparsity.traversal_order()?)?)?;
    let blocked = sizes(list(sparsity.block_map()?)?)?;
    let formats = list(sparsity.dim_metadata()?)?.into_iter().collect::<Result<Vec<_>, _>>()?;
    check_order(&order, dims.len() + blocked.len())?;
    require(formats.len() == order.len() && blocked.len() <= dims.len(), DAMAGED)?;

    // An axis that is cut into blocks counts those, and a further axis counts the cells of one.
    let level = |axis: usize| Level { len: dims[axis], stride: size(&dims[axis + 1..]) };
    let mut levels: Vec<Level> = (0..dims.len()).map(level).collect();
    for axis in blocked {
        let inner = order.iter().position(|&other| other == levels.len()).ok_or(DAMAGED)?;
        let block = dimension(formats[inner].dense_size()?)?;
        let outer =
            *levels.get(axis).filter(|outer| block > 0 && outer.len.is_multiple_of(block)).ok_or(DAMAGED)?;
        levels[axis] = Level { len: outer.len / block, stride: outer.stride.saturating_mul(block) };
        levels.push(Level { len: block, ..outer });
    }

    let mut places = vec![0];
    for (&axis, format) in order.iter().zip(formats) {
        places = descend(&places, levels[axis], format, size(&dims))?;
    }
    require(places.len() == values.len(), DAMAGED)?;
    let mut dense = collect(size(&dims), std::iter::repeat(zero))?;
    places.into_iter().zip(values).for_each(|(place, &value)| dense[place] = value);
    Tensor::new(dims, dense)
}

/// The places of the stored entries one level further in, of which there are at `most` so many.
fn descend(
    places: &[usize],
    level: Level,
    format: DimensionMetadataRef,
    most: usize,
) -> Result<Vec<usize>, Problem> {
    if format.format()? == DimensionType::DENSE {
        let count = size(&[places.len(), level.len]);
        require(count <= most, DAMAGED)?;
        let cells =
            places.iter().flat_map(|place| (0..level.len).map(move |index| place + index * level.stride));
        return Ok(collect(count, cells)?);
    }
    let segments = indices(format.array_segments()?, most + 1)?;
    let indices = indices(format.array_indices()?, most)?;
    require(segments.len() == places.len() + 1 && indices.iter().all(|&index| index < level.len), DAMAGED)?;
    let mut cells = with_capacity(indices.len())?;
    for (place, ends) in places.iter().zip(segments.windows(2)) {
        let row = indices.get(ends[0]..ends[1]).ok_or(DAMAGED)?;
        cells.extend(row.iter().map(|index| place + index * level.stride));
    }
    Ok(cells)
}

fn indices(vector: Option<SparseIndexVectorRef>, most: usize) -> Result<Vec<usize>, Problem> {
    fn first(values: impl ExactSizeIterator<Item = usize>, most: usize) -> Result<Vec<usize>, Problem> {
        Ok(collect(values.len().min(most), values)?)
    }
    match vector.ok_or(DAMAGED)? {
        SparseIndexVectorRef::Int32Vector(table) => {
            first(table.values()?.ok_or(DAMAGED)?.iter().map(|index| index as usize), most)
        }
        SparseIndexVectorRef::Uint16Vector(table) => {
            first(table.values()?.ok_or(DAMAGED)?.iter().map(usize::from), most)
        }
        SparseIndexVectorRef::Uint8Vector(table) => {
            first(table.values()?.ok_or(DAMAGED)?.iter().map(|&index| index.into()), most)
        }
    }
}
