# frozen_string_literal: true

module Agent
  module Sessions
    Location = Data.define(:kind, :path, :format, :glob, :single_file)

    # One layer of a store: a file, or a directory with a pattern for its files.
    class Location
      def initialize(kind:, path:, format:, glob: nil, single_file: false)
        super
      end

      # @return [Boolean]
      def exists? = File.exist?(path)

      # @return [Boolean] whether {#files} can tell which files belong to the layer
      def enumerable? = single_file || !glob.nil?

      # @return [Array<String>] in the order of +Dir.glob+
      def files
        return exists? ? [path] : [] if single_file
        return [] unless glob && File.directory?(path)

        Dir.glob(glob.b, base: path.b).map { |name| File.join(path.b, name.b).force_encoding(Encoding::UTF_8) }
      rescue SystemCallError
        []
      end
    end
  end
end
