// The variables that are not modelled. The names are those that the sources of NCCL 2.12.7 to 2.30.7 read,
// and a few of PyTorch's and of containers, all without their "NCCL_".

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "model/nccl/keys.hpp"

namespace collsim::inline nccl {
namespace {

/// Logging, error handling and set-up.
constexpr std::string_view untimed_variables =
    "ASYNC_ERROR_HANDLING BLOCKING_WAIT COMM_ID CONNECT_ROUND_MAX_PEERS CUDA_PATH DEBUG DEBUG_FILE "
    "DEBUG_SUBSYS DEBUG_TIMESTAMP_FORMAT DEBUG_TIMESTAMP_LEVELS DESYNC_DEBUG ENABLE_VERSION_CHECK "
    "GRAPH_DUMP_FILE GRAPH_DUMP_FILE_RANK HOME IBVERBS_LIB IB_ADDR_FAMILY IB_ADDR_RANGE IB_GID_INDEX "
    "IB_MQP_RETRY_ALL IB_MQP_RETRY_CNT IB_MQP_RETRY_SLEEP_MSEC IB_PKEY IB_RETRY_CNT "
    "IB_RETURN_ASYNC_EVENTS IB_ROCE_VERSION_NUM IB_TIMEOUT IB_WARN_RAIL_LOCAL IPC_USE_ABSTRACT_SOCKET "
    "NET_PLUGIN_REF_COUNT NVB_PRECONNECT OOB_NET_ENABLE OOB_NET_IFNAME PARAM_DUMP_ALL PROXY_DUMP_SIGNAL "
    "RAS_ADDR RAS_ENABLE RAS_TIMEOUT_FACTOR REPORT_CONNECT_PROGRESS ROOT RUNTIME_CONNECT "
    "SET_CPU_STACK_SIZE SET_THREAD_NAME SOCKET_FAMILY SOCKET_MAGIC SOCKET_POLL_TIMEOUT_MSEC "
    "SOCKET_RETRY_CNT SOCKET_RETRY_SLEEP_MSEC TOPO_DUMP_FILE TOPO_DUMP_FILE_RANK UID_STAGGER_RATE "
    "UID_STAGGER_THRESHOLD VERSION WARN_ENABLE_DEBUG_INFO ";

constexpr std::string_view unmodelled_variables =
    "AGG_ALLOC_MODE AGG_CHANNEL_SIZE ALLGATHERV_ENABLE CGA_CLUSTER_SIZE CHECK_MODE CHECK_POINTERS "
    "COMM_BLOCKING COMM_SHRINK_SHARE_RESOURCES COMM_SPLIT_SHARE_RESOURCES CONF_FILE CREATE_THREAD_CONTEXT "
    "CTA_POLICY CUMEM_ENABLE CUMEM_HOST_ENABLE DEV_API_JIT DISABLE_MEM_MANAGER DMABUF_ENABLE "
    "ELASTIC_BUFFER_REGISTER ENV_PLUGIN GDAKI_USE_RELIABLE_DB GDRCOPY_ENABLE GDRCOPY_FIFO_ENABLE "
    "GDRCOPY_FLUSH_ENABLE GDRCOPY_SYNC_ENABLE GDR_FLUSH_DISABLE GRAPH_FILE GRAPH_HELPER_DISABLE "
    "GRAPH_MIXING_SUPPORT GRAPH_STREAM_ORDERING GROUP_CUDA_STREAM HOSTID "
    "IB_ADAPTIVE_ROUTING IB_AR_THRESHOLD IB_DATA_DIRECT IB_DEVICE_PCI_ORDER IB_ECE_ENABLE IB_FIFO_TC "
    "IB_MERGE_VFS IB_OOO_RQ IB_PCI_RELAXED_ORDERING IB_PREPOST_RECEIVE_WORK_REQUESTS IB_QUERY_PORT_SPEED "
    "IB_RECEIVER_SIDE_MATCHING_SCHEME IB_ROUTABLE_FLID_GID_INDEX IB_SL IB_SUBNET_AWARE_ROUTING "
    "IB_SUBNET_PREFIX_LEN IB_TC IB_USE_INLINE IGNORE_COLLNET_MISMATCH IGNORE_DISABLED_P2P "
    "IGNORE_NET_MISMATCH L1_SHARED_MEMORY_CARVEOUT LAUNCH_MODE LAUNCH_ORDER_IMPLICIT LAUNCH_RACE_FATAL "
    "LEGACY_CUDA_REGISTER LSA_TEAM_SIZE MEM_SYNC_DOMAIN MLOPART_RDMA_ENABLE MNNVL "
    "MNNVL_CLIQUE_ID MNNVL_CROSS_CLIQUE MNNVL_RAIL_PER_HOST MNNVL_SCATTER_NETS_ENABLE MNNVL_UUID "
    "MULTI_RANK_GPU_ENABLE MULTI_SEGMENT_REGISTER NET_FORCE_MERGE NET_GDR_MLOPART NET_MERGE_POLICY "
    "NET_OPTIONAL_RECV_COMPLETION NET_SHARED_BUFFERS NET_SHARED_COMMS NO_CACHE NUM_RMA_CTX "
    "NVLINK_UTIL_CENTRIC_SCHED_ENABLE NVTX_DISABLE P2P_DIRECT_DISABLE P2P_EPOCH_ENABLE "
    "P2P_SCHEDULE_GROUP_SIZE P2P_USE_CUDA_MEMCPY PROFILER_PLUGIN PROGRESS_APPENDOP_FREQ "
    "PROXY_APPEND_BATCH_SIZE PROXY_CPUSET PROXY_PROFILE SET_STACK_SIZE SHADOW_MEMPOOL_MAX_SIZE "
    "SHM_LOCALITY SHM_MEMCPY_MODE SHM_USE_CUDA_MEMCPY SINGLE_PROC_MEM_REG_ENABLE TOPO_FILE "
    "TOPO_SPLIT_MLOPART WIN_STRIDE WORK_ARGS_BYTES WORK_FIFO_BYTES WORK_FIFO_DEPTH ";

/// These grow with each release of NCCL or of a vendor's plugin.
constexpr auto variable_families = std::to_array<std::string_view>({"NCCL_SYM_",
                                                                    "NCCL_GIN_",
                                                                    "NCCL_RMA_",
                                                                    "NCCL_IB_RESILIENCY_",
                                                                    "NCCL_TUNER_",
                                                                    "NCCL_PROFILE_",
                                                                    "NCCL_INSPECTOR_",
                                                                    "NCCL_GPUDIRECTTCPX_",
                                                                    "NCCL_FASTRAK_",
                                                                    "NCCL_SHIMNET_",
                                                                    "NCCL_GIB_",
                                                                    "NCCL_SHARP_",
                                                                    "NCCL_UCX_",
                                                                    "NCCL_PLUGIN_",
                                                                    "NCCL_OFI_",
                                                                    "NCCL_TESTS_",
                                                                    "OFI_NCCL_",
                                                                    "TORCH_NCCL_",
                                                                    "FI_",
                                                                    "CUDA_"});

std::vector<std::string> with_prefix(std::string_view names) {
  std::vector<std::string> full;
  for (const std::string_view name : split(trim(names), ' ')) full.push_back(fmt::format("NCCL_{}", name));
  return full;
}

}  // namespace

std::string why_variable_is_unused(const std::string& name, Names modelled) {
  const std::vector<std::string> untimed = with_prefix(untimed_variables);
  if (std::ranges::count(untimed, name) > 0) return "does not change the time of a call";

  std::vector<std::string_view> real(modelled.begin(), modelled.end());
  const std::vector<std::string> unmodelled = with_prefix(unmodelled_variables);
  const auto family = std::ranges::find_if(variable_families,
                                           [&](std::string_view prefix) { return name.starts_with(prefix); });
  if (family == variable_families.end()) {
    real.insert(real.end(), untimed.begin(), untimed.end());
    real.insert(real.end(), unmodelled.begin(), unmodelled.end());
  } else {
    std::erase_if(real, [&](std::string_view other) { return !other.starts_with(*family); });
  }
  const auto nearest = nearest_name(lower_case(name).starts_with("nccl_") ? name : "NCCL_" + name, real);
  const std::string hint = nearest && *nearest != name ? fmt::format("; did you mean {}?", *nearest) : "";
  return "is not modelled, and has no effect here" + hint;
}

}  // namespace collsim::inline nccl
