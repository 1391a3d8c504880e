# frozen_string_literal: true

module Agent
  module Sessions
    # Compares project folders. A Windows log has <tt>C:\w\app</tt> where Ruby has <tt>C:/w/app</tt>, in any case.
    # The form of a path decides which rules hold, since a log may be read on another system than it was written on.
    # @api private
    module ProjectPath
      # A drive or a share. Some programs put a slash or the prefix of a long path before the drive.
      WINDOWS = %r{\A(?:(?:/|[\\/]{2}\?[\\/])?[A-Za-z]:[\\/]|\\\\[^\\]|//[^/])}

      module_function

      def windows?(path) = path.to_s.b.match?(WINDOWS)

      def same?(one, other) = one == other || (windows?(one) && windows?(other) && key(one) == key(other))

      def within?(path, root) = "#{key(path)}/".start_with?("#{key(root).chomp("/")}/")

      # The ways in which an agent may have written +dir+ before it made a folder's name of it.
      def spellings(dir)
        return [dir] unless windows?(dir)

        drives = [dir, dir[0].swapcase + dir[1..]].uniq
        drives + drives.map { |path| path.scrub.tr("/", "\\") }
      end

      # As Ruby on Windows writes it, without +.+, +..+ and spare slashes.
      def clean(path)
        slashed = path.to_s.b.delete("\0").tr("\\", "/")
        slashed = slashed.sub(%r{\A//\?/UNC/}i, "//").sub(%r{\A(?://\?)?/(?=[A-Za-z]:)}, "")
        root = slashed[%r{\A(?:[A-Za-z]:|/)}]
        (root + Pathname.new(slashed.delete_prefix(root)).cleanpath.to_s).force_encoding(Encoding::UTF_8)
      end

      def key(path) = (windows?(path) ? clean(path).scrub.downcase : path).b
    end
  end
end
