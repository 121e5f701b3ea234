//! Two machines, as two network namespaces with a cable between them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::files::from_file_to_file;
use super::{as_rank, isolated, passes};

/// Makes the far machine, and runs its arguments on the near one. It is itself run in namespaces of
/// its own, and all that it makes ends with those.
const WIRING: &str = r#"
set -e
PATH=$PATH:/usr/sbin:/sbin
cd "$THALWEG_TEST_FOLDER"
unshare --net --uts sh -c 'hostname far; echo $$ > far; exec sleep 600' >/dev/null 2>&1 &
for _ in $(seq 3000); do [ -s far ] && break; sleep 0.01; done
ip link add cable type veth peer name cable netns "$(cat far)"
plug='ip address add $0/24 dev cable; ip link set cable up; ip link set lo up'
sh -ec "$plug" 192.0.2.1
./agent far sh -ec "'$plug'" 192.0.2.2
printf '192.0.2.1 slots=2\n192.0.2.2 slots=1\n' > hosts
export OMPI_MCA_orte_default_hostfile=$PWD/hosts OMPI_MCA_plm_rsh_agent=$PWD/agent
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self
"$@"
sed -n 's/^ *cable://p' /proc/net/dev > counters
"#;

/// Stands in for ssh.
const AGENT: &str = r#"#!/bin/sh
shift
exec nsenter --net --uts --target "$(cat "$THALWEG_TEST_FOLDER/far")" sh -c "$*"
"#;

#[test]
fn cells_cross_real_sockets() {
    let is_rank = as_rank(|ranks, folder| {
        let network = fs::read_link("/proc/self/ns/net").unwrap();
        let networks = ranks.all_gather(&network);
        assert!(networks[0] == networks[1] && networks[1] != networks[2], "{networks:?}");
        assert!(from_file_to_file(ranks, folder) > 0);
    });
    if is_rank {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let agent = folder.path().join("agent");
    fs::write(&agent, AGENT).unwrap();
    fs::set_permissions(&agent, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = isolated(folder.path());
    command.args(["sh", "-c", WIRING, "sh"]);
    passes(command, 3);

    // Under each of five policies, the far rank sends its third of a result of 13 MB.
    let counters = fs::read_to_string(folder.path().join("counters")).unwrap();
    let received: u64 = counters.split_whitespace().next().unwrap().parse().unwrap();
    assert!(received > 10_000_000, "only {received} bytes came along the cable");
}
