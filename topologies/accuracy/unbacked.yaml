# What widens a range because few measurements or none back it. By itself, each would make one healthy run in ten
# that many times `faster` than predicted, and one in ten that many times `slower`. Several add as independent errors.
# The factors are model-labelled judgements. Where a figure guided one, its comment gives that figure.
format: 1
cases:
  faults:
    {faster: 1.15, slower: 1.25, reason: "no measured run had a known fault"}
  fabric:  # Measured rings that cross racks lose 10% more than predicted, and a congested RoCE fabric can lose 20%.
    {faster: 1.05, slower: 1.2, reason: "few measured runs state the switches that they cross"}
  distance:  # Switches whose buffers are too small for the round trip lose packets or pause, which is not modelled.
    {faster: 1.1, slower: 1.4, reason: "no measured run crossed a long distance"}
  ecmp:  # The result's own best and worst draws are the factors.
    {faster: 1, slower: 1, reason: "ECMP draws other paths in each run"}
  large_job:  # Published runs of this size have often taken twice the predicted time.
    {faster: 1.05, slower: 2, reason: "few runs of 1,000 GPUs or more are published, and their fabrics are not stated"}
  sharp:
    {faster: 1.1, slower: 1.15,
     reason: "few measured runs used SHARP, and the switches are assumed to have room for every rail"}
  pat:
    {faster: 1.2, slower: 1.3, reason: "hardly any measured run used PAT"}
  alltoallv:
    {faster: 1.15, slower: 1.3, reason: "no measured run had uneven traffic"}
  graphs_and_buffers:
    {faster: 1.15, slower: 1.25,
     reason: "graphs and registered buffers have been measured only in all-reduce on four H100s"}
  what_if:
    {faster: 1.25, slower: 1.5, reason: "no measured run used an algorithm that NCCL lacks"}
  deepep:  # Its own release of February 2025 was up to 1.3 times slower, and a user's RoCE cluster 2 to 4 times.
    {faster: 1.15, slower: 1.4,
     reason: "DeepEP's times come from one source, its authors' tuned runs on H800, which also set its costs"}
  deepep_counts:
    {faster: 1, slower: 2.5, reason: "DeepEP's exchange of counts is not modelled, and matters with few tokens or many experts"}
  fast_ports:
    {faster: 1.05, slower: 1.25,
     reason: "no measured cluster had ports above 400 Gb/s, where the proxy thread may be the limit"}
  tcpx_settings:
    {faster: 1.2, slower: 1.4, reason: "TCPX has been measured only with 1 thread x 4 sockets and pieces of 512 KiB"}
  tcpxo_settings:
    {faster: 1.2, slower: 1.4, reason: "TCPXO has been measured only with Google's profile"}
  own_code:
    {faster: 1.3, slower: 1.5, reason: "the ranges come from NCCL's collectives, with a GPU for each rank"}
  shortcut:  # docs/model.md: nine in ten are within 4.1% of --exact.
    {faster: 1.03, slower: 1.03, reason: "a shortcut stands in for the full simulation of --exact"}
  beyond_profile:  # The built-in range holds.
    {faster: 1, slower: 1, reason: "the profile's runs had no such call, bottleneck and number of nodes"}
  step:  # On the whole step, whose compute times are taken as given.
    {faster: 1.03, slower: 1.1, reason: "compute varies from run to run, and its slowing by channels was measured on one GPU"}
  startup:
    {faster: 2, slower: 2, reason: "start-up is an estimate that no measured sweep backs"}
