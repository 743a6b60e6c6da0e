//! One model, trained by all the ranks that `mpirun` starts: `mpirun -np 4 --hostfile pis cluster DATA MODEL`.

use picnn_std::cluster::{Cluster, Peers};
use picnn_std::{Network, Reader, Result, Trainer};

fn main() -> Result<()> {
    let [_, data, out] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("usage: cluster DATA MODEL")
    };
    Cluster::run(Cluster::DEADLINE, |cluster| {
        let data = Reader::new().ranks(cluster.ranks()).open(data)?;
        let mut model = Network::for_data(&data)?.build(0)?;
        let trainer = Trainer::new().epochs(2).on_epoch(|epoch| println!("{}", epoch.loss));
        trainer.cluster(cluster).fit(&mut model, &data)?;
        if cluster.rank() == 0 {
            cluster.notes().iter().for_each(|note| eprintln!("{note}"));
            model.save(out)?;
        }
        Ok(())
    })
}
