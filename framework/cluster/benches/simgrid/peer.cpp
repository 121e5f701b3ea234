// Models a pattern in SimGrid, and prints its virtual seconds and this process's peak memory in KiB.
//
//   peer PATTERN NODES CORES ROUNDS BYTES LATENCY_SECONDS BYTES_PER_SECOND
//
// Each node has a full-duplex link to an ideal switch. SimGrid's corrections for TCP are off.

#include <simgrid/s4u.hpp>

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

namespace sg = simgrid::s4u;

static int nodes, cores, rounds;
static uint64_t bytes;
static int payload;

static sg::Mailbox* mailbox(int node) { return sg::Mailbox::by_name(std::to_string(node % nodes)); }
static void put(int to) { mailbox(to)->put(&payload, bytes); }
static void get(int me) { mailbox(me)->get<int>(); }

static void ring(int me) {
  for (int round = 0; round < rounds; round++) {
    auto sending = mailbox(me + 1)->put_async(&payload, bytes);
    get(me);
    sending->wait();
  }
}

static void ping_pong(int me) {
  for (int turn = 0; turn < 2 * rounds; turn++) turn % 2 == me ? put(1 - me) : get(me);
}

static void many_to_one(int me) {
  if (me > 0) return put(0);
  std::vector<int*> inbox(nodes);
  std::vector<sg::CommPtr> receipts;
  for (int from = 1; from < nodes; from++) receipts.push_back(mailbox(0)->get_async(&inbox[from]));
  for (auto& receipt : receipts) receipt->wait();
}

static void broadcast(int me) {
  if (me > 0) get(me);
  for (int step = 1; me + step < nodes; step *= 2)
    if (step > me) put(me + step);
}

// One transfer for each node, and then one small task for each core.
static void tiles(int me) {
  ring(me);
  std::vector<sg::ExecPtr> tasks;
  for (int core = 0; core < cores; core++) tasks.push_back(sg::this_actor::exec_async(2000));
  for (auto& task : tasks) task->wait();
}

int main(int argc, char** argv) {
  sg::Engine engine(&argc, argv);
  for (auto option : {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0"})
    sg::Engine::set_config(option);
  std::string name = argv[1];
  nodes = std::stoi(argv[2]), cores = std::stoi(argv[3]), rounds = std::stoi(argv[4]);
  bytes = std::stoull(argv[5]);
  auto pattern = name == "ring"          ? ring
                 : name == "ping-pong"   ? ping_pong
                 : name == "many-to-one" ? many_to_one
                 : name == "broadcast"   ? broadcast
                                         : tiles;

  auto* zone = sg::create_star_zone("cluster");
  std::vector<sg::Host*> hosts;
  for (int node = 0; node < nodes; node++) {
    auto* host = zone->create_host("node " + std::to_string(node), 4e9)->set_core_count(cores);
    auto* link = zone->create_split_duplex_link("link " + std::to_string(node), std::stod(argv[7]));
    // A message passes two links.
    link->set_latency(std::stod(argv[6]) / 2)->seal();
    sg::LinkInRoute up{link, sg::LinkInRoute::Direction::UP};
    zone->add_route(host->get_netpoint(), nullptr, nullptr, nullptr, {up}, true);
    hosts.push_back(host);
  }
  zone->seal();
  for (int node = 0; node < nodes; node++) sg::Actor::create(name, hosts[node], pattern, node);
  engine.run();

  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {}
  status >> word;
  std::printf("%.12f %s\n", sg::Engine::get_clock(), word.c_str());
}
