# frozen_string_literal: true

module CallcostWorker
  # Sums what GC.stat counts between start and stop. It allocates nothing in between.
  class Account < Watch
    SLOT_SIZES =
      if GC.respond_to?(:stat_heap)
        GC.stat_heap.values.map { |heap| heap[:slot_size] if heap.key?(:total_allocated_objects) }
      else
        [GC::INTERNAL_CONSTANTS[:RVALUE_SIZE]]
      end

    HAS_TRANSIENT_HEAP = RUBY_VERSION < '3.3'
    TRANSIENT_HEAP_WORDS = 4 << 20

    # malloc hands out a whole free block where only this much of it would be left.
    SPARE_BYTES = 16

    attr_reader :objects, :slots_bytes, :collections
    attr_writer :stress

    def initialize
      super
      clear
    end

    def clear
      @objects = @slots_bytes = @collections = 0
      @sizes = {} # by their objects, how many of the watched stretches took how many bytes
      @stress = false
    end

    def start
      fill_transient_heap if HAS_TRANSIENT_HEAP && !@stress
      @collections -= GC.count
      @made = GC.stat(:total_allocated_objects)
      @slots_bytes -= slots_bytes_so_far
      @malloced = GC.stat(:malloc_increase_bytes)
      GC.stress = @stress
    end

    def stop
      GC.stress = false
      bytes = GC.stat(:malloc_increase_bytes) - @malloced
      @slots_bytes += slots_bytes_so_far
      objects = GC.stat(:total_allocated_objects) - @made
      @collections += GC.count
      @objects += objects
      (@sizes[objects] ||= Hash.new(0))[bytes] += 1 if bytes.positive?
      super
    end

    def saw_malloc?
      !@sizes.empty?
    end

    # Ruby counts the size of the block that it got. Of calls that make the same objects, those
    # with a few spare bytes therefore count as the usual one.
    def malloc_bytes
      @sizes.sum do |objects, times_by_bytes|
        usual, = times_by_bytes.max_by { |bytes, times| [times, -bytes] }
        alike = usual..(usual + SPARE_BYTES * objects)
        times_by_bytes.sum { |bytes, times| times * (alike.cover?(bytes) ? usual : bytes) }
      end
    end

    def knows_slots?
      SLOT_SIZES.all?
    end

    private

    # Small arrays and hashes go there, uncounted, for as long as it has room.
    def fill_transient_heap
      [200, 4].each do |words|
        malloced = GC.stat(:malloc_increase_bytes)
        (TRANSIENT_HEAP_WORDS / 100).times do
          Array.new(words)
          break if GC.stat(:malloc_increase_bytes) != malloced
        end
        break if RUBY_VERSION >= '3.2' # whose shortest arrays are within their slots
      end
    end

    def slots_bytes_so_far
      return 0 unless knows_slots?
      return GC.stat(:total_allocated_objects) * SLOT_SIZES[0] if SLOT_SIZES.size == 1

      bytes = 0
      SLOT_SIZES.size.times do |heap|
        bytes += GC.stat_heap(heap, :total_allocated_objects) * SLOT_SIZES[heap]
      end
      bytes
    end
  end

  # What a probe's calls allocate. A collection resets the count of malloc's bytes, so the
  # collector runs only between calls.
  class Heap
    MOST_GARBAGE_BYTES = 32 << 20
    # Ruby collects at least once for so much, so more of these might not fit into memory.
    MOST_COLLECTIONS_PER_CALL = 16
    MOST_STRESSED_OBJECTS = 256
    MINOR_AT_EACH_ALLOCATION = 1 # of GC.stress

    def initialize(probe)
      @probe = probe
      @account = Account.new
      # This also fills the caches of method calls, which are objects.
      @probe.run_watched(1, @account)
      @may_pause = @account.collections <= MOST_COLLECTIONS_PER_CALL
    end

    # The reply's fields.
    def allocations(calls)
      @account.clear
      was_disabled = @may_pause && GC.disable
      in_growing_parts(calls) { |part| run_and_collect(part) }
      GC.enable unless was_disabled
      objects = @account.objects
      malloced = @account.malloc_bytes
      bytes = @account.slots_bytes + malloced
      reason = why_no_bytes(calls)
      # Ruby takes off what a call frees, and the runner's count of malloc puts that back. An object
      # and its buffer count as one.
      [objects, reason ? '-' : bytes, reason, objects, malloced]
    end

    private

    # The parts double for as long as the block is true.
    def in_growing_parts(calls)
      part = 1
      while calls.positive?
        part = [part, calls].min
        calls -= part
        part *= 2 if yield part
      end
    end

    def garbage_bytes
      GC.stat(:malloc_increase_bytes) +
        GC.stat(:heap_live_slots) * Account::SLOT_SIZES.compact.fetch(0, 40)
    end

    # Says whether a larger part would fit.
    def run_and_collect(calls)
      @kept ||= garbage_bytes
      before = garbage_bytes
      if @account.saw_malloc?
        calls.times { @probe.run_watched(1, @account) }
      else
        @probe.run_watched(calls, @account)
      end
      after = garbage_bytes
      if after - @kept > MOST_GARBAGE_BYTES
        GC.start(full_mark: false)
        # That may have dropped caches of method calls. Beside a call that fills a part alone, they
        # are not worth another.
        @probe.run_watched(1, Account.new) if calls > 1
        @kept = garbage_bytes
      end
      after - before < MOST_GARBAGE_BYTES / 2
    end

    def why_no_bytes(calls)
      if @account.collections.positive?
        'the collector runs within the call, and Ruby then forgets its bytes'
      elsif !@account.knows_slots? && @account.objects.positive?
        "Ruby #{RUBY_VERSION} doesn't count its objects by size"
      elsif Account::HAS_TRANSIENT_HEAP && @account.malloc_bytes.zero? && mallocs?(calls)
        'the call frees its memory at once, and Ruby counts only what is left'
      end
    end

    # The runner's count of malloc misses the transient heap, once a collection has emptied that.
    # Under stress any allocation sets off a collection, also one that leaves no other trace.
    def mallocs?(calls)
      # Each object costs a collection too.
      return false unless @account.objects.between?(1, MOST_STRESSED_OBJECTS * calls)

      @account.clear
      @account.stress = MINOR_AT_EACH_ALLOCATION
      @probe.run_watched(1, @account)
      @account.collections > @account.objects
    ensure
      GC.stress = false
    end
  end
end
